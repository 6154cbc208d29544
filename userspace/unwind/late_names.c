#include "unwind/late_names.h"

#include <fcntl.h>
#include <fts.h>

#include "base/clock.h"
#include "profile/expand.h"
#include "unwind/native_frames.h"

#define READ_TIMEOUT (20 * SECOND)
#define FILES_SEARCHED_MAX 100000

struct late_names {
    char **folders;
    struct binary_reader *reader;
    GHashTable *paths; /* by build id; NULL until the folders have been searched */
};

struct renaming {
    struct profile *profile;
    const struct address_name **names; /* by frame */
};

struct late_names *late_names_new(char **folders)
{
    struct binary_reader_options options = {READ_TIMEOUT, .lines = true,
                                            (const char *const *)folders};
    return g_memdup2(&(struct late_names){g_strdupv(folders), binary_reader_new(&options)},
                     sizeof(struct late_names));
}

void late_names_free(struct late_names *names)
{
    g_clear_pointer(&names->paths, g_hash_table_unref);
    binary_reader_free(names->reader);
    g_strfreev(names->folders);
    g_free(names);
}

static struct binary_names *read_names(struct late_names *names, const char *path,
                                       const GArray *addresses)
{
    int flags = O_PATH | O_CLOEXEC;
    struct binary *binary = binary_new(open(path, flags), open("/", flags), path);
    struct binary_names *found = binary_find_names_at(
        names->reader, binary, addresses ? (const void *)addresses->data : NULL,
        addresses ? addresses->len : 0);
    binary_unref(binary);
    return found;
}

/* A stripped copy may lie beside its debug file, so each build id can have several paths. */
static void search_folders(struct late_names *names)
{
    names->paths =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FTS *tree = fts_open(names->folders, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    FTSENT *entry = NULL;
    for (int seen = 0; tree && seen < FILES_SEARCHED_MAX && (entry = fts_read(tree)); seen++) {
        AUTO(binary_names)
        file = entry->fts_info == FTS_F ? read_names(names, entry->fts_path, NULL) : NULL;
        if (!file || !file->build_id)
            continue;
        GPtrArray *paths = g_hash_table_lookup(names->paths, file->build_id);
        if (!paths)
            g_hash_table_insert(names->paths, g_strdup(file->build_id),
                                paths = g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(paths, g_strdup(entry->fts_path));
    }
    if (tree)
        fts_close(tree);
}

static size_t worth(const struct binary_names *found, size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; found && i < count; i++)
        sum += found->names[i].named + (found->names[i].frames->line != 0);
    return sum;
}

static struct binary_names *find_best(struct late_names *names, const char *build_id,
                                      const GArray *addresses)
{
    if (!names->paths)
        search_folders(names);
    const GPtrArray *paths = g_hash_table_lookup(names->paths, build_id);
    struct binary_names *best = NULL;
    for (guint i = 0; paths && i < paths->len; i++) {
        AUTO(binary_names) found = read_names(names, paths->pdata[i], addresses);
        if (worth(found, addresses->len) > worth(best, addresses->len)) {
            g_clear_pointer(&best, binary_names_free);
            best = g_steal_pointer(&found);
        }
    }
    return best;
}

static uint32_t library_of(const struct profile *profile, const struct frame *frame)
{
    const struct function *function = &profile_functions(profile)[frame->function];
    return function->kind == FUNCTION_NATIVE ? function->library : NONE;
}

static bool *find_wanting(const struct profile *profile)
{
    bool *wanting = g_new0(bool, profile->libraries.count);
    for (uint32_t id = 1; id < profile->libraries.count; id++)
        wanting[id] = profile_libraries(profile)[id].build_id != NONE;
    TABLE_FOREACH (const struct frame, frame, &profile->frames)
        wanting[library_of(profile, frame)] &= !frame->line && !frame->inline_depth;
    return wanting;
}

GPtrArray *late_names_wanted(const struct profile *profile)
{
    g_autofree bool *wanting = find_wanting(profile);
    GPtrArray *ids = g_ptr_array_new();
    for (uint32_t id = 1; id < profile->libraries.count; id++) {
        if (wanting[id])
            g_ptr_array_add(ids,
                            (char *)profile_text(profile, profile_libraries(profile)[id].build_id));
    }
    return ids;
}

static struct binary_names *name_library(struct late_names *names, struct renaming *renaming,
                                         uint32_t library)
{
    const struct profile *profile = renaming->profile;
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    TABLE_FOREACH (const struct frame, frame, &profile->frames) {
        if (library_of(profile, frame) == library)
            g_array_append_val(addresses, frame->address);
    }
    struct binary_names *found = find_best(
        names, profile_text(profile, profile_libraries(profile)[library].build_id), addresses);
    for (uint32_t id = 1, next = 0; found && id < profile->frames.count; id++) {
        if (library_of(profile, &profile_frames(profile)[id]) == library)
            renaming->names[id] = &found->names[next++];
    }
    return found;
}

static void expand(void *context, uint32_t id, const struct frame *frame, GArray *frames)
{
    const struct renaming *renaming = context;
    if (renaming->names[id] && renaming->names[id]->named)
        native_frames_append(renaming->profile, library_of(renaming->profile, frame),
                             renaming->names[id], frames);
}

unsigned late_names_add(struct late_names *names, struct profile *profile)
{
    g_autofree bool *wanting = find_wanting(profile);
    g_autofree const struct address_name **by_frame =
        g_new0(const struct address_name *, profile->frames.count);
    g_autoptr(GPtrArray) answers =
        g_ptr_array_new_with_free_func((GDestroyNotify)binary_names_free);
    struct renaming renaming = {profile, by_frame};
    for (uint32_t library = 1; library < profile->libraries.count; library++) {
        struct binary_names *found =
            wanting[library] ? name_library(names, &renaming, library) : NULL;
        if (found)
            g_ptr_array_add(answers, found);
    }
    if (answers->len)
        profile_expand_frames(profile, expand, &renaming);
    return answers->len;
}

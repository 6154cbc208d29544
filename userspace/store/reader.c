#include "store/reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/compare.h"
#include "base/fd.h"
#include "base/log.h"
#include "profile/merge.h"
#include "store/store.h"
#include "store/window.h"

const char *const reader_default_paths[] = {STORE_DEFAULT_PATH, NULL};

static struct profile *read_part(const struct window_entry *entry, enum window_part part,
                                 int64_t *size, GError **error)
{
    const char *name = entry->folder == AT_FDCWD ? entry->path : strrchr(entry->path, '/') + 1;
    int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (entry->named ? 0 : O_NOFOLLOW);
    auto_fd int fd = openat(entry->folder, name, flags);
    if (fd < 0) {
        fail(error, "%s", errno == ELOOP ? "it is a link; name it to read it" : g_strerror(errno));
        return NULL;
    }
    if (size)
        *size = lseek(fd, 0, SEEK_END);
    return window_read(fd, part, error);
}

/* A reader may come back to a window many times. */
static bool is_first_complaint(const char *path)
{
    static GMutex lock;
    static GHashTable *named;
    g_mutex_lock(&lock);
    named = named ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool is_first = g_hash_table_add(named, g_strdup(path));
    g_mutex_unlock(&lock);
    return is_first;
}

static struct profile *read_or_warn(const struct window_entry *entry, enum window_part part,
                                    int64_t *size)
{
    g_autoptr(GError) error = NULL;
    struct profile *profile = read_part(entry, part, size, &error);
    if (!profile && is_first_complaint(entry->path))
        log_warning("skipping %s: %s", entry->path, error->message);
    return profile;
}

struct profile *reader_read(const struct window_entry *entry)
{
    return read_or_warn(entry, WINDOW_BODY, NULL);
}

struct profile *reader_read_summary(const struct window_entry *entry)
{
    return read_or_warn(entry, WINDOW_SUMMARY, NULL);
}

static void clear_entry(void *entry)
{
    g_free(((struct window_entry *)entry)->path);
}

GArray *window_list_new(void)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(struct window_entry));
    g_array_set_clear_func(windows, clear_entry);
    return windows;
}

void window_list_add(GArray *windows, const struct window_entry *entry)
{
    struct window_entry copy = *entry;
    copy.path = g_strdup(entry->path);
    g_array_append_val(windows, copy);
}

struct span window_list_span(const GArray *windows)
{
    struct span all = {INT64_MAX, 0};
    ARRAY_FOREACH (const struct window_entry, entry, windows)
        all = (struct span){MIN(all.since, entry->start), MAX(all.until, entry->end)};
    return all;
}

static struct reader *reader_new(void)
{
    struct reader *reader = g_new0(struct reader, 1);
    reader->windows = window_list_new();
    return reader;
}

void reader_free(struct reader *reader)
{
    g_array_unref(reader->windows);
    g_free(reader);
}

static void add_window(struct reader *reader, const char *path, int folder, bool named)
{
    struct window_entry entry = {.path = g_strdup(path), .folder = folder, .named = named};
    AUTO(profile) summary = read_or_warn(&entry, WINDOW_SUMMARY, &entry.size);
    if (!summary) {
        clear_entry(&entry);
        return;
    }
    entry.start = summary->start;
    entry.end = summary->end;
    entry.run = summary->run;
    entry.sequence = summary->sequence;
    entry.period = summary->period;
    entry.host = g_intern_string(profile_get_fact(summary, FACT_HOST, FACT_HOSTNAME) ?: "");
    g_array_append_val(reader->windows, entry);
}

static bool add_folder(struct reader *reader, const char *path, int held, const char *mark,
                       GError **error)
{
    auto_fd int fd = openat(held, held == AT_FDCWD ? path : ".", O_RDONLY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = fd < 0 ? NULL : folder_list(fd, "", STORE_WINDOW_ENDING);
    if (!names)
        return fail_errno(error, "cannot read the folder %s", path);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *file = g_build_filename(path, names->pdata[i], NULL);
        if (strstr(names->pdata[i], mark))
            add_window(reader, file, held, false);
    }
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct window_entry *a = left;
    const struct window_entry *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->run, b->run) ?: COMPARE(a->sequence, b->sequence);
}

/* Sorts, and drops a window that was given twice, which would count twice. */
static bool finish_list(struct reader *reader, const char *where, GError **error)
{
    GArray *windows = reader->windows;
    g_array_sort(windows, compare_entries);
    for (guint i = windows->len; i > 1; i--) {
        struct window_entry *entry = &g_array_index(windows, struct window_entry, i - 1);
        if (compare_entries(entry - 1, entry) != 0)
            continue;
        /* Of two copies, the shorter may be cut off. */
        entry[-1].named = entry->named = entry[-1].named || entry->named;
        g_array_remove_index(windows, entry->size > entry[-1].size ? i - 2 : i - 1);
    }
    return windows->len ||
           fail(error,
                "found no readable window in %s; windows are the .cprof files of a data folder",
                where);
}

struct reader *reader_open(const char *const *paths, GError **error)
{
    if (!paths || !*paths)
        paths = reader_default_paths;
    AUTO(reader) reader = reader_new();
    for (const char *const *path = paths; *path; path++) {
        struct stat status;
        if (stat(*path, &status) != 0) {
            if (paths == reader_default_paths && errno == ENOENT)
                fail(error, "there is no %s here; record first, or name a data folder", *path);
            else
                fail_errno(error, "cannot read %s", *path);
            return NULL;
        }
        guint first = reader->windows->len;
        if (!S_ISDIR(status.st_mode))
            add_window(reader, *path, AT_FDCWD, true);
        else if (!add_folder(reader, *path, AT_FDCWD, "", error))
            return NULL;
        for (guint i = first; i < reader->windows->len; i++)
            g_array_index(reader->windows, struct window_entry, i).source = path - paths;
    }
    const char *where = paths[1] ? "the given paths" : paths[0];
    return finish_list(reader, where, error) ? g_steal_pointer(&reader) : NULL;
}

struct reader *reader_open_folder(const struct folder *folder, const char *mark, GError **error)
{
    AUTO(reader) reader = reader_new();
    if (!add_folder(reader, folder->path, folder->fd, mark, error) ||
        !finish_list(reader, folder->path, error))
        return NULL;
    return g_steal_pointer(&reader);
}

struct profile *reader_merge(const struct reader *reader, GError **error)
{
    struct profile *all = NULL;
    ARRAY_FOREACH (const struct window_entry, entry, reader->windows) {
        AUTO(profile) window = reader_read(entry);
        if (window && all)
            profile_merge(all, window);
        else if (window)
            all = g_steal_pointer(&window);
    }
    if (!all)
        fail(error, "none of the windows could be read");
    return all;
}

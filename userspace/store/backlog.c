#include "store/backlog.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/fd.h"
#include "base/lock.h"
#include "base/log.h"

struct backlog {
    struct store *store;
    char *file_name;
    GMutex lock;
    GQueue names;
    struct window_number next; /* the present run's next window */
};

/* From each run to the first window that is due. */
static GHashTable *read_positions(const struct backlog *backlog)
{
    GHashTable *positions = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free);
    const struct folder *folder = store_folder(backlog->store);
    int fd = openat(folder->fd, backlog->file_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return positions;
    struct window_number first;
    while (fscanf(file, "%8" SCNx32 " %10" SCNu32 " ", &first.run, &first.sequence) == 2) {
        struct window_number *copy = g_memdup2(&first, sizeof first);
        g_hash_table_replace(positions, &copy->run, copy);
    }
    if (!feof(file) || !g_hash_table_size(positions))
        log_warning("%s/%s is damaged; 'cprof upload' can send the windows that it listed",
                    folder->path, backlog->file_name);
    fclose(file);
    return positions;
}

struct backlog *backlog_open(struct store *store, const char *destination, uint64_t run,
                             GError **error)
{
    g_autoptr(GPtrArray) files = store_list(store, STORE_WINDOW_ENDING, error);
    if (!files)
        return NULL;
    struct backlog *backlog = g_new0(struct backlog, 1);
    backlog->store = store;
    backlog->file_name = g_strconcat(".upload-", destination, NULL);
    backlog->next.run = profile_short_run(run);
    g_autoptr(GHashTable) positions = read_positions(backlog);
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        struct window_number number;
        const char *ending = store_parse_name(file, &number);
        const struct window_number *first = g_hash_table_lookup(positions, &number.run);
        if (first && number.sequence >= first->sequence && g_str_equal(ending, STORE_WINDOW_ENDING))
            g_queue_push_tail(&backlog->names, g_strndup(file, ending - file));
    }
    return backlog;
}

void backlog_free(struct backlog *backlog)
{
    g_queue_clear_full(&backlog->names, g_free);
    g_free(backlog->file_name);
    g_free(backlog);
}

void backlog_add(struct backlog *backlog, const char *name)
{
    LOCK(&backlog->lock);
    g_queue_push_tail(&backlog->names, g_strdup(name));
    store_parse_name(name, &backlog->next);
    backlog->next.sequence++;
}

bool backlog_remove(struct backlog *backlog, const char *name)
{
    LOCK(&backlog->lock);
    GList *link = g_queue_find_custom(&backlog->names, name, (GCompareFunc)strcmp);
    if (!link)
        return false;
    g_free(link->data);
    g_queue_delete_link(&backlog->names, link);
    return true;
}

char *backlog_peek(struct backlog *backlog, unsigned index)
{
    LOCK(&backlog->lock);
    return g_strdup(g_queue_peek_nth(&backlog->names, index));
}

unsigned backlog_length(struct backlog *backlog)
{
    LOCK(&backlog->lock);
    return backlog->names.length;
}

static void note_position(struct table *positions, struct window_number number)
{
    struct window_number *first = table_intern_row(positions, &number);
    first->sequence = MIN(first->sequence, number.sequence);
}

static GString *describe_positions(struct backlog *backlog)
{
    LOCK(&backlog->lock);
    struct table positions;
    table_init(&positions, sizeof(struct window_number), KEY_BEFORE(window_number, sequence));
    note_position(&positions, backlog->next);
    for (const GList *link = backlog->names.head; link; link = link->next) {
        struct window_number number;
        store_parse_name(link->data, &number);
        note_position(&positions, number);
    }
    GString *text = g_string_new(NULL);
    TABLE_FOREACH (const struct window_number, first, &positions)
        g_string_append_printf(text, "%08" PRIx32 " %" PRIu32 "\n", first->run, first->sequence);
    table_clear(&positions);
    return text;
}

bool backlog_save(struct backlog *backlog, GError **error)
{
    g_autoptr(GString) text = describe_positions(backlog);
    AUTO(new_file) file = new_file_begin(store_folder(backlog->store), backlog->file_name, error);
    return file && new_file_write(file, text->str, text->len, error) &&
           new_file_commit(file, error);
}

#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/fd.h"
#include "store/reader.h"
#include "store/window.h"

#define RUN_MARK "-%08" PRIx32 "-"

struct store {
    struct folder *folder;
};

struct store *store_open(const char *path, const struct file_owner *owner, GError **error)
{
    AUTO(folder) folder = folder_open(path, true, owner, error);
    if (!folder)
        return NULL;
    /* The kernel drops the lock with the process, so a killed recorder leaves none behind. */
    if (flock(folder->fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            fail(error, "another cprof is recording into %s; choose another folder with --data",
                 path);
        else
            fail_errno(error, "cannot lock the folder %s", path);
        return NULL;
    }
    struct store *store = g_new0(struct store, 1);
    store->folder = g_steal_pointer(&folder);
    return store;
}

void store_free(struct store *store)
{
    folder_free(store->folder);
    g_free(store);
}

struct folder *store_folder(struct store *store)
{
    return store->folder;
}

char *store_window_name(const struct profile *window)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(window->start / SECOND);
    g_autofree char *when = g_date_time_format(start, "%Y%m%dT%H%M%S");
    return g_strdup_printf("%s.%03dZ" RUN_MARK "%06" PRIu32, when,
                           (int)(window->start % SECOND / MILLISECOND),
                           profile_short_run(window->run), window->sequence);
}

const char *store_parse_name(const char *file, struct window_number *number)
{
    static const char shape[] = "99999999T999999.999Z-xxxxxxxx-999999";
    for (size_t i = 0; shape[i]; i++) {
        bool fits = shape[i] == '9'   ? g_ascii_isdigit(file[i])
                    : shape[i] == 'x' ? g_ascii_isxdigit(file[i])
                                      : file[i] == shape[i];
        if (!fits)
            return NULL;
    }
    char *end = NULL;
    number->run = strtoul(strchr(file, '-') + 1, &end, 16);
    number->sequence = strtoul(end + 1, &end, 10);
    return end;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *store_list(struct store *store, const char *ending, GError **error)
{
    GPtrArray *files = folder_list(store->folder->fd, "", ending);
    if (!files) {
        fail_errno(error, "cannot read the folder %s", store->folder->path);
        return NULL;
    }
    for (guint i = files->len; i-- > 0;) {
        if (!store_parse_name(files->pdata[i], &(struct window_number){0}))
            g_ptr_array_remove_index_fast(files, i);
    }
    g_ptr_array_sort(files, compare_names);
    return files;
}

struct profile *store_read(struct store *store, const char *name, GError **error)
{
    g_autofree char *file = g_strconcat(name, STORE_WINDOW_ENDING, NULL);
    auto_fd int fd =
        openat(store->folder->fd, file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(error, "it cannot be opened");
        return NULL;
    }
    return window_read(fd, WINDOW_BODY, error);
}

bool store_write(struct store *store, const struct profile *window, GError **error)
{
    g_autofree char *stem = store_window_name(window);
    g_autofree char *name = g_strconcat(stem, STORE_WINDOW_ENDING, NULL);
    AUTO(new_file) file = new_file_begin(store->folder, name, error);
    return file && window_write(file, window, error) && new_file_commit(file, error);
}

struct profile *store_read_run(struct store *store, uint64_t run, GError **error)
{
    /* Going by names spares reading the summaries of a long history. */
    g_autofree char *mark = g_strdup_printf(RUN_MARK, profile_short_run(run));
    AUTO(reader) reader = reader_open_folder(store->folder, mark, error);
    if (!reader)
        return NULL;
    for (guint i = reader->windows->len; i > 0; i--) {
        if (g_array_index(reader->windows, struct window_entry, i - 1).run != run)
            g_array_remove_index(reader->windows, i - 1);
    }
    return reader_merge(reader, error);
}

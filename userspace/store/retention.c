#include "store/retention.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

#define FREE_SPACE_DEFAULT_MAX (INT64_C(256) * 1024 * 1024)
/* Going a hundredth below a limit spares listing a long history after every window. */
#define WITH_ROOM(limit) ((limit) - (limit) / 100)

struct stored {
    const char *file;
    size_t name_length;
    struct window_number number;
    int64_t size;
    int64_t written;
};

static bool examine(const struct retention *retention, const char *file, struct stored *stored)
{
    const char *ending = store_parse_name(file, &stored->number);
    struct stat status;
    if (!ending || !g_strv_contains((const char *const *)retention->endings, ending) ||
        fstatat(store_folder(retention->store)->fd, file, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return false;
    stored->file = file;
    stored->name_length = ending - file;
    stored->size = MAX(status.st_size, status.st_blocks * 512);
    stored->written = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
    return true;
}

/* The bytes that must go for the disk to have its floor of free space. */
static int64_t shortage(const struct retention *retention)
{
    struct statvfs disk;
    if (fstatvfs(store_folder(retention->store)->fd, &disk) != 0 || !disk.f_blocks)
        return 0;
    int64_t floor = retention->limits.free_space;
    if (floor < 0)
        floor = MIN((int64_t)(disk.f_blocks * disk.f_frsize / 20), FREE_SPACE_DEFAULT_MAX);
    return floor - (int64_t)(disk.f_bavail * disk.f_frsize);
}

static bool must_stay(const struct retention *retention, const struct stored *stored,
                      const char *newest)
{
    return (retention->keeps_run && stored->number.run == profile_short_run(retention->kept_run)) ||
           (newest && g_str_has_prefix(stored->file, newest));
}

static bool remove_file(struct retention *retention, const struct stored *stored)
{
    const struct folder *folder = store_folder(retention->store);
    if (g_str_equal(stored->file + stored->name_length, STORE_WINDOW_ENDING)) {
        g_autofree char *name = g_strndup(stored->file, stored->name_length);
        retention->removing(retention->context, name);
        retention->removed++;
    }
    if (unlinkat(folder->fd, stored->file, 0) == 0 || errno == ENOENT)
        return true;
    log_debug("cannot remove %s/%s: %s", folder->path, stored->file, g_strerror(errno));
    return false;
}

static void prune(struct retention *retention, const GArray *files, const char *newest)
{
    const struct retention_limits *limits = &retention->limits;
    bool is_too_large = limits->size && retention->size > limits->size;
    int64_t excess =
        MAX(shortage(retention), is_too_large ? retention->size - WITH_ROOM(limits->size) : 0);
    int64_t expiry = limits->age ? clock_unix() - WITH_ROOM(limits->age) : 0;
    const struct stored *last_removed = NULL;
    retention->oldest = clock_unix();
    ARRAY_FOREACH (const struct stored, stored, files) {
        if (must_stay(retention, stored, newest) && retention->keeps_run)
            continue;
        bool goes_with_last =
            last_removed && strncmp(stored->file, last_removed->file, stored->name_length) == 0;
        if ((excess > 0 || stored->written < expiry || goes_with_last) &&
            !must_stay(retention, stored, newest) && remove_file(retention, stored)) {
            last_removed = stored;
            excess -= stored->size;
            retention->size -= stored->size;
        } else {
            retention->oldest = MIN(retention->oldest, stored->written);
        }
    }
    if (excess > 0 && newest && !retention->has_warned) {
        log_warning("%s holds %s and is %s, but what is left in it %s",
                    store_folder(retention->store)->path, units_size(retention->size).text,
                    shortage(retention) > 0 ? "short of disk space" : "over --retain-size",
                    retention->keeps_run ? "is needed for -o" : "is only the latest window");
        retention->has_warned = true;
    }
}

static void look(struct retention *retention, const char *newest)
{
    g_autoptr(GPtrArray) names = store_list(retention->store, "", NULL);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct stored));
    retention->has_looked = names;
    retention->size = 0;
    for (guint i = 0; names && i < names->len; i++) {
        struct stored stored;
        if (examine(retention, names->pdata[i], &stored)) {
            g_array_append_val(files, stored);
            retention->size += stored.size;
        }
    }
    prune(retention, files, newest);
}

void retention_apply(struct retention *retention, const char *newest)
{
    for (char **ending = retention->endings; newest && *ending; ending++) {
        g_autofree char *file = g_strconcat(newest, *ending, NULL);
        struct stored stored;
        if (examine(retention, file, &stored))
            retention->size += stored.size;
    }
    const struct retention_limits *limits = &retention->limits;
    if (!retention->has_looked || (limits->size && retention->size > limits->size) ||
        (limits->age && clock_unix() - retention->oldest > limits->age) || shortage(retention) > 0)
        look(retention, newest);
}

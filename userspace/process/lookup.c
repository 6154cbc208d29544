#include "process/lookup.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <sys/syscall.h>

#include "base/fd.h"

#define PATIENCE_MICROSECONDS (300 * 1000)
#define STUCK_MAX 16

struct errand {
    int root_fd;
    char *path;
    uint64_t device;
    int fd;
    bool is_done;
};

static GMutex lock;
static GCond done;
static GList *stuck; /* errands that outlasted their caller's patience */

static int open_in_root(int root_fd, const char *path, uint64_t resolve)
{
    struct open_how how = {
        .flags = O_PATH | O_CLOEXEC,
        .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | resolve,
    };
    return (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
}

static void errand_clear(void *pointer)
{
    struct errand *errand = pointer;
    fd_clear(&errand->root_fd);
    fd_clear(&errand->fd);
    g_free(errand->path);
}

static void *run_errand(void *pointer)
{
    struct errand *errand = pointer;
    int fd = open_in_root(errand->root_fd, errand->path, 0);
    g_mutex_lock(&lock);
    errand->fd = fd;
    errand->is_done = true;
    stuck = g_list_remove(stuck, errand);
    g_cond_broadcast(&done);
    g_atomic_rc_box_release_full(errand, errand_clear);
    g_mutex_unlock(&lock);
    return NULL;
}

static gint has_other_device(const void *errand, const void *device)
{
    return ((const struct errand *)errand)->device != *(const uint64_t *)device;
}

/* A thread of its own asks the file system, so that only that thread can get stuck. */
static int open_patiently(int root_fd, const char *path, uint64_t device)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (g_list_length(stuck) == STUCK_MAX || g_list_find_custom(stuck, &device, has_other_device))
        return -1;
    struct errand *errand = g_atomic_rc_box_new(struct errand);
    *errand = (struct errand){fcntl(root_fd, F_DUPFD_CLOEXEC, 0), g_strdup(path), device, -1};
    g_thread_unref(g_thread_new("cprof-lookup", run_errand, g_atomic_rc_box_acquire(errand)));
    int64_t deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
    while (!errand->is_done && g_cond_wait_until(&done, &lock, deadline))
        continue;
    if (!errand->is_done)
        stuck = g_list_prepend(stuck, errand);
    int fd = g_steal_fd(&errand->fd);
    g_atomic_rc_box_release_full(errand, errand_clear);
    return fd;
}

int lookup_in_root(int root_fd, const char *path, uint64_t device)
{
    int fd = open_in_root(root_fd, path, RESOLVE_CACHED);
    return fd < 0 && errno == EAGAIN && root_fd >= 0 ? open_patiently(root_fd, path, device) : fd;
}

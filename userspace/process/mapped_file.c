#include "process/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/fd.h"
#include "process/lookup.h"
#include "process/procfs.h"

enum route {
    BY_LINK, /* in /proc, which leads to a file that the process holds */
    BY_PATH,
};

static bool has_path(int fd, const struct backing *backing)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (path && g_str_has_suffix(path, DELETED_SUFFIX))
        path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
    /* A process under chroot knows only the end of it. */
    return path && g_str_has_suffix(path, backing->path);
}

/* Passes the descriptor on if it is the mapped file, as it was when it was mapped. */
static int if_backing(int fd, enum route route, uint32_t tid, const struct backing *backing)
{
    auto_fd int own_fd = fd;
    struct statx status;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                        STATX_BASIC_STATS | STATX_MNT_ID, &status) != 0)
        return -1;
    bool is_unchanged =
        status.stx_ctime.tv_sec * SECOND + status.stx_ctime.tv_nsec <= backing->seen;
    /* Devices cannot be compared: on overlayfs and btrfs, stat and mappings disagree about them. */
    if (!backing->inode || status.stx_ino == backing->inode)
        return route == BY_LINK || is_unchanged ? g_steal_fd(&own_fd) : -1;
    /*
     * On overlayfs many kernels disagree about the inode too, for a file that was copied up or
     * under xino. It is then known by standing unchanged at its path among the process's mounts.
     */
    bool is_renumbered = is_unchanged && (route == BY_LINK || !backing->is_deleted) &&
                         has_path(fd, backing) && procfs_mounts_overlay(tid, status.stx_mnt_id);
    return is_renumbered ? g_steal_fd(&own_fd) : -1;
}

static int open_by_link(uint32_t tid, const struct mapping *mapping)
{
    g_autofree char *range = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid,
                                             mapping->start, mapping->end);
    int fd = if_backing(open(range, O_PATH | O_CLOEXEC), BY_LINK, tid, mapping->backing);
    if (fd >= 0 || !mapping->backing->inode)
        return fd;
    /* map_files needs a further capability, and the exact bounds that the mapping has now. */
    g_autofree char *program = g_strdup_printf("/proc/%u/exe", tid);
    return if_backing(open(program, O_PATH | O_CLOEXEC), BY_LINK, tid, mapping->backing);
}

static int open_by_path(int root_fd, uint32_t tid, const struct backing *backing)
{
    int fd = lookup_in_root(root_fd, backing->path, backing->device);
    return if_backing(fd, BY_PATH, tid, backing);
}

/* A process that has ended shows nothing in /proc, but its files are mostly still in place. */
int mapped_file_find(uint32_t tid, uint32_t parent_pid, const struct mapping *mapping, int *root_fd)
{
    if (*root_fd < 0)
        *root_fd = procfs_open_root(tid);
    int fd = open_by_link(tid, mapping);
    if (fd < 0)
        fd = open_by_path(*root_fd, tid, mapping->backing);
    const uint32_t relatives[] = {parent_pid, getpid()};
    for (size_t i = 0; fd < 0 && i < G_N_ELEMENTS(relatives); i++) {
        auto_fd int other_root_fd = procfs_open_root(relatives[i]);
        fd = open_by_path(other_root_fd, tid, mapping->backing);
        if (fd >= 0 && *root_fd < 0)
            *root_fd = g_steal_fd(&other_root_fd);
    }
    return fd;
}

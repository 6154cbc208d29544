#include "binary/handle.h"

#include <stdatomic.h>

#include "base/fd.h"

struct binary *binary_new(int fd, int root_fd, const char *path)
{
    static atomic_uint_fast64_t last_id;
    struct binary *binary = g_new(struct binary, 1);
    *binary = (struct binary){
        .id = ++last_id,
        .fd = fd,
        .root_fd = root_fd,
        .path = g_strdup(path),
    };
    g_atomic_ref_count_init(&binary->references);
    return binary;
}

struct binary *binary_new_vdso(void)
{
    struct binary *binary = binary_new(-1, -1, "[vdso]");
    binary->is_vdso = true;
    return binary;
}

struct binary *binary_ref(struct binary *binary)
{
    g_atomic_ref_count_inc(&binary->references);
    return binary;
}

void binary_unref(struct binary *binary)
{
    if (!binary || !g_atomic_ref_count_dec(&binary->references))
        return;
    fd_clear(&binary->fd);
    fd_clear(&binary->root_fd);
    g_free(binary->path);
    g_free(binary);
}

char *binary_identity(const struct binary *binary)
{
    /* Unlike stat, this gives the mount and the inode from the kernel's own memory. */
    g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", binary->fd);
    g_autofree char *info = NULL;
    const char *inode =
        g_file_get_contents(path, &info, NULL, NULL) ? strstr(info, "mnt_id") : NULL;
    return g_strconcat(binary->path, "\n", inode, NULL);
}

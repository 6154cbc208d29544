/* The files that sampled code came from, each once however many processes and paths share it. */
#pragma once

#include <sys/stat.h>

#include "base/auto.h"
#include "binary/binary.h"

#define VDSO_PATH "[vdso]"
#define NARROW_VDSO_PATH "vdso32" /* as long */

#define FILE_ID_LIMIT (1U << 24)

struct backing;

/* A path is never part of it. The times tell apart files that an inode has held one after another.
 */
struct file_identity {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t modified;
};

/* False unless it is a regular file. It never waits for a file system. */
bool file_identity_read(int fd, struct file_identity *identity);
guint file_identity_hash(const void *key);
gboolean file_identity_equal(const void *a, const void *b);

struct file {
    struct file_identity identity;
    uint32_t id; /* learned rules go by it; never 0, and below FILE_ID_LIMIT */
    char *path;
    struct binary *binary; /* NULL while the file is closed */
    /* The inode as mappings name it, which on overlayfs and btrfs is not what stat says. */
    uint64_t mapped_device;
    uint64_t mapped_inode;
    uint64_t mapped_generation;
    uint32_t mappings;
    int64_t unmapped_since;
    bool used;    /* since the pool last looked */
    void *naming; /* belongs to whoever collects addresses to name */
};

void file_unref(struct file *file);

struct file_pool;

/* `closing` is called while the file is still open. */
struct file_pool *file_pool_new(void (*closing)(void *context, struct file *file), void *context);
void file_pool_free(struct file_pool *pool);

/* The file behind a mapping, given a descriptor for it (O_PATH) or -1. Takes over the descriptor.
 */
struct file *file_pool_add(struct file_pool *pool, int fd, int root_fd,
                           const struct backing *backing);
/* Changes when the ids of forgotten files start to be used again. */
uint32_t file_pool_id_round(const struct file_pool *pool);
/* Closes the files that nothing has mapped for a moment, so that their mounts can go. */
void file_pool_close_unmapped(struct file_pool *pool, int64_t now);
/* Closes the files not used since the last call: an unmapping is never reported. */
void file_pool_close_unused(struct file_pool *pool);

#include "process/file.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/fd.h"
#include "process/address_space.h"

/* Long enough to span the gaps between the compilers of a build. */
#define UNMAPPED_GRACE (1200 * MILLISECOND)
/* Closed files are remembered so that the rules learned from them stay of use. */
#define CLOSED_FILES_MAX 2048

struct file_pool {
    GHashTable *files; /* by identity */
    GPtrArray *open;
    GHashTable *ids; /* of the files above */
    uint32_t last_id;
    uint32_t id_round;
    void (*closing)(void *context, struct file *file);
    void *context;
};

guint file_identity_hash(const void *key)
{
    const struct file_identity *identity = key;
    return identity->inode * 31 + identity->modified;
}

gboolean file_identity_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct file_identity)) == 0;
}

static void file_destroy(void *pointer)
{
    struct file *file = pointer;
    g_clear_pointer(&file->binary, binary_unref);
    g_free(file->path);
    g_free(file);
}

void file_unref(struct file *file)
{
    file->mappings--;
}

struct file_pool *file_pool_new(void (*closing)(void *context, struct file *file), void *context)
{
    struct file_pool *pool = g_new(struct file_pool, 1);
    *pool = (struct file_pool){
        .files = g_hash_table_new_full(file_identity_hash, file_identity_equal, NULL, file_destroy),
        .ids = g_hash_table_new(NULL, NULL),
        .open = g_ptr_array_new(),
        .closing = closing,
        .context = context,
    };
    return pool;
}

void file_pool_free(struct file_pool *pool)
{
    g_ptr_array_unref(pool->open);
    g_hash_table_unref(pool->files);
    g_hash_table_unref(pool->ids);
    g_free(pool);
}

bool file_identity_read(int fd, struct file_identity *identity)
{
    /* Without DONT_SYNC this would wait for a network or FUSE server. */
    struct statx status;
    if (fd < 0 ||
        statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) != 0)
        return false;
    *identity = (struct file_identity){
        .device = makedev(status.stx_dev_major, status.stx_dev_minor),
        .inode = status.stx_ino,
        .size = status.stx_size,
        .modified = status.stx_mtime.tv_sec * SECOND + status.stx_mtime.tv_nsec,
    };
    return S_ISREG(status.stx_mode);
}

/* For a process that is gone with its file: another may have led us to the same one. */
static struct file *find_open_twin(struct file_pool *pool, const struct backing *backing)
{
    for (guint i = pool->open->len; i-- > 0;) {
        struct file *file = pool->open->pdata[i];
        if (file->mapped_inode == backing->inode && file->mapped_device == backing->device &&
            file->identity.modified <= backing->seen &&
            (!file->mapped_generation || file->mapped_generation == backing->inode_generation))
            return file;
    }
    return NULL;
}

static uint32_t take_id(struct file_pool *pool)
{
    do {
        if (++pool->last_id == FILE_ID_LIMIT) {
            pool->last_id = 1;
            pool->id_round++;
        }
    } while (!g_hash_table_add(pool->ids, GUINT_TO_POINTER(pool->last_id)));
    return pool->last_id;
}

uint32_t file_pool_id_round(const struct file_pool *pool)
{
    return pool->id_round;
}

static struct file *intern(struct file_pool *pool, const struct file_identity *identity,
                           const struct backing *backing)
{
    struct file *file = g_hash_table_lookup(pool->files, identity);
    if (!file) {
        file = g_new(struct file, 1);
        *file = (struct file){
            .identity = *identity,
            .id = take_id(pool),
            .path = g_strdup(backing->path),
            .mapped_device = backing->device,
            .mapped_inode = backing->inode,
            .mapped_generation = backing->inode_generation,
        };
        g_hash_table_insert(pool->files, &file->identity, file);
    }
    return file;
}

struct file *file_pool_add(struct file_pool *pool, int fd, int root_fd,
                           const struct backing *backing)
{
    auto_fd int own_fd = fd;
    bool is_vdso = g_str_equal(backing->path, VDSO_PATH);
    struct file_identity identity;
    struct file *file = NULL;
    bool found = file_identity_read(fd, &identity);
    if (!found) {
        /* No real file has this identity, so nothing learned for the stand-in can harm one. */
        identity = (struct file_identity){backing->device, backing->inode, UINT64_MAX,
                                          g_str_hash(backing->path)};
        file = is_vdso ? NULL : find_open_twin(pool, backing);
    }
    if (!file)
        file = intern(pool, &identity, backing);
    if (!file->binary && (found || is_vdso)) {
        file->binary = is_vdso ? binary_new_vdso()
                               : binary_new(g_steal_fd(&own_fd), fcntl(root_fd, F_DUPFD_CLOEXEC, 0),
                                            backing->path);
        g_ptr_array_add(pool->open, file);
    }
    file->mappings++;
    file->unmapped_since = 0;
    file->used = true;
    return file;
}

static void close_file(struct file_pool *pool, guint index)
{
    struct file *file = g_ptr_array_steal_index_fast(pool->open, index);
    pool->closing(pool->context, file);
    g_clear_pointer(&file->binary, binary_unref);
}

void file_pool_close_unmapped(struct file_pool *pool, int64_t now)
{
    for (guint i = pool->open->len; i-- > 0;) {
        struct file *file = pool->open->pdata[i];
        if (file->mappings)
            continue;
        if (!file->unmapped_since)
            file->unmapped_since = now;
        else if (now - file->unmapped_since >= UNMAPPED_GRACE)
            close_file(pool, i);
    }
}

static gboolean forget_if_closed(void *key, void *value, void *ids)
{
    const struct file *file = value;
    return !file->binary && !file->mappings && !file->naming &&
           g_hash_table_remove(ids, GUINT_TO_POINTER(file->id));
}

void file_pool_close_unused(struct file_pool *pool)
{
    for (guint i = pool->open->len; i-- > 0;) {
        struct file *file = pool->open->pdata[i];
        if (!file->used)
            close_file(pool, i);
        file->used = false;
    }
    if (g_hash_table_size(pool->files) > pool->open->len + CLOSED_FILES_MAX)
        g_hash_table_foreach_remove(pool->files, forget_if_closed, pool->ids);
}

#include "probe/finder.h"

#include <fcntl.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/fd.h"
#include "probe/probed_file.h"
#include "process/mapped_file.h"
#include "process/procfs.h"
#include "profile/table.h"

#define READ_TIMEOUT (2 * SECOND)
#define REVIEW_INTERVAL (600 * MILLISECOND)
#define SWEEP_INTERVAL (10 * SECOND)
#define READER_IDLE_TIME (5 * SECOND)
#define PLAIN_FILES_MAX 16384
#define PROBED_FILES_MAX 1024
/* A file this old is not being rebuilt, so for as long again its inode is trusted to be it. */
#define SETTLED_AGE MINUTE

struct mapped_inode {
    uint64_t device;
    uint64_t inode;
    uint64_t generation;
    uint64_t length;
};

struct finder {
    struct capture *capture;
    struct task_lister *tasks;
    struct probe_wishes wishes;
    struct uprobes *uprobes;
    struct binary_reader *reader; /* NULL while idle */
    int64_t last_read;
    struct binary_reader_cost past_cost;
    GHashTable *probed;  /* by struct file_identity */
    struct table plain;  /* the identities of files without probes */
    struct table inodes; /* some of those, which spares most execs all system calls */
    int64_t inodes_since;
    int64_t next_review;
    int64_t next_sweep;
    uint64_t matched;
    GError *problem;
};

struct finder *finder_new(struct capture *capture, struct task_lister *tasks,
                          const struct probe_wishes *wishes)
{
    struct finder *finder = g_new(struct finder, 1);
    *finder = (struct finder){capture, tasks, *wishes, uprobes_new(capture)};
    finder->probed = g_hash_table_new_full(file_identity_hash, file_identity_equal, g_free, NULL);
    table_init(&finder->plain, sizeof(struct file_identity), sizeof(struct file_identity));
    table_init(&finder->inodes, sizeof(struct mapped_inode), sizeof(struct mapped_inode));
    return finder;
}

static gboolean drop_file(void *identity, void *file, void *detached)
{
    probed_file_free(file, detached);
    return TRUE;
}

void finder_free(struct finder *finder)
{
    GPtrArray *detached = g_ptr_array_new();
    g_hash_table_foreach_remove(finder->probed, drop_file, detached);
    uprobes_detach_all(detached);
    uprobes_free(finder->uprobes);
    g_hash_table_unref(finder->probed);
    binary_reader_free(finder->reader);
    table_clear(&finder->plain);
    table_clear(&finder->inodes);
    g_clear_error(&finder->problem);
    g_free(finder);
}

static GError **first_problem(struct finder *finder)
{
    return finder->problem ? NULL : &finder->problem;
}

static struct probe_points *read_points(struct finder *finder, int fd, int root_fd,
                                        const char *path)
{
    if (!finder->reader)
        finder->reader =
            binary_reader_new(&(struct binary_reader_options){.timeout = READ_TIMEOUT});
    finder->last_read = clock_monotonic();
    struct binary *binary =
        binary_new(fcntl(fd, F_DUPFD_CLOEXEC, 0), fcntl(root_fd, F_DUPFD_CLOEXEC, 0), path);
    g_autofree const char **functions = sites_wanted_functions(&finder->wishes, path);
    struct probe_points *points = binary_find_probes(finder->reader, binary, functions);
    binary_unref(binary);
    return points;
}

static void add_file(struct finder *finder, int fd, const struct file_identity *identity,
                     const char *path, const struct probe_points *points)
{
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct uprobe_plan));
    sites_plan(sites, points, &finder->wishes, path, &finder->matched, first_problem(finder));
    if (finder->plain.count > PLAIN_FILES_MAX)
        table_truncate(&finder->plain, 1);
    if (!sites->len)
        table_intern(&finder->plain, identity);
    else if (g_hash_table_size(finder->probed) < PROBED_FILES_MAX)
        g_hash_table_insert(
            finder->probed, g_memdup2(identity, sizeof *identity),
            probed_file_new(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, g_steal_pointer(&sites)));
    else
        fail(first_problem(finder), "more than %d files have probes; the rest give no markers",
             PROBED_FILES_MAX);
}

static bool is_known(struct finder *finder, const struct file_identity *identity)
{
    return table_find(&finder->plain, identity) || g_hash_table_contains(finder->probed, identity);
}

static void add_user(struct finder *finder, const struct file_identity *identity, uint32_t pid,
                     const struct mapping *mapping)
{
    struct probed_file *file = g_hash_table_lookup(finder->probed, identity);
    if (file && probed_file_add_user(file, pid, mapping->start, mapping->end, mapping->offset))
        finder->next_review = 0;
}

void finder_see_mapping(struct finder *finder, uint32_t pid, const struct mapping *mapping)
{
    const struct backing *backing = mapping->backing;
    if (!backing || backing->path[0] != '/')
        return;
    if (ABS(backing->seen - finder->inodes_since) > SETTLED_AGE) {
        table_truncate(&finder->inodes, 1);
        finder->inodes_since = backing->seen;
    }
    struct mapped_inode inode = {backing->device, backing->inode, backing->inode_generation,
                                 mapping->end - mapping->start};
    if (table_find(&finder->inodes, &inode))
        return;
    auto_fd int root_fd = -1;
    auto_fd int fd = mapped_file_find(pid, 0, mapping, &root_fd);
    struct file_identity identity;
    if (!file_identity_read(fd, &identity))
        return;
    if (!is_known(finder, &identity)) {
        AUTO(probe_points) points = read_points(finder, fd, root_fd, backing->path);
        if (points)
            add_file(finder, fd, &identity, backing->path, points);
    }
    add_user(finder, &identity, pid, mapping);
    if (inode.inode && backing->seen - identity.modified > SETTLED_AGE &&
        table_find(&finder->plain, &identity))
        table_intern(&finder->inodes, &inode);
}

char *finder_expect(struct finder *finder, uint32_t pid, const char *path)
{
    g_autofree char *real_path = realpath(path, NULL);
    auto_fd int fd = real_path ? open(real_path, O_PATH | O_CLOEXEC) : -1;
    auto_fd int root_fd = procfs_open_root(pid);
    struct file_identity identity;
    if (!file_identity_read(fd, &identity))
        return NULL;
    AUTO(probe_points) points = read_points(finder, fd, root_fd, real_path);
    if (points && !is_known(finder, &identity))
        add_file(finder, fd, &identity, real_path, points);
    add_user(finder, &identity, pid, &(struct mapping){0});
    return points && *points->interpreter ? g_strdup(points->interpreter) : NULL;
}

void finder_scan(struct finder *finder)
{
    g_autoptr(GArray) pids = procfs_list("/proc");
    ARRAY_FOREACH (const uint32_t, pid, pids) {
        if (!capture_may_sample(finder->capture, *pid))
            continue;
        struct address_space *space = address_space_new();
        procfs_fill_mappings(*pid, &space);
        ARRAY_FOREACH (const struct mapping, mapping, space->mappings)
            finder_see_mapping(finder, *pid, mapping);
        address_space_unref(space);
    }
}

void finder_see_start(struct finder *finder, uint32_t pid, uint32_t parent_pid)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, finder->probed);
    for (void *file; g_hash_table_iter_next(&files, NULL, &file);) {
        if (!parent_pid)
            probed_file_forget_user(file, pid);
        else if (probed_file_inherit(file, pid, parent_pid))
            finder->next_review = 0;
    }
}

static void update_files(struct finder *finder)
{
    g_autoptr(GArray) threads = task_lister_run(finder->tasks, 0);
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    ARRAY_FOREACH (struct task_entry, thread, threads)
        g_hash_table_insert(targets, GUINT_TO_POINTER(thread->record.pid), &thread->record);
    struct probe_review review = {finder->uprobes, targets, finder->wishes.is_every_process,
                                  g_ptr_array_new()};
    GHashTableIter files;
    g_hash_table_iter_init(&files, finder->probed);
    for (void *file; g_hash_table_iter_next(&files, NULL, &file);) {
        if (!probed_file_update(file, &review, &finder->problem)) {
            probed_file_free(file, review.detached);
            g_hash_table_iter_remove(&files);
        }
    }
    uprobes_detach_all(review.detached);
    if (clock_monotonic() >= finder->next_sweep) {
        finder->next_sweep = clock_monotonic() + SWEEP_INTERVAL;
        uprobes_forget_blocks(finder->uprobes, threads);
    }
}

void finder_review(struct finder *finder)
{
    int64_t now = clock_monotonic();
    if (g_hash_table_size(finder->probed) && now >= finder->next_review) {
        finder->next_review = now + REVIEW_INTERVAL;
        update_files(finder);
    }
    if (finder->reader && now - finder->last_read > READER_IDLE_TIME) {
        finder->past_cost = finder_cost(finder);
        g_clear_pointer(&finder->reader, binary_reader_free);
    }
}

bool finder_is_busy(const struct finder *finder)
{
    return finder->reader || g_hash_table_size(finder->probed);
}

GError *finder_take_problem(struct finder *finder)
{
    return g_steal_pointer(&finder->problem);
}

uint64_t finder_matched_specs(const struct finder *finder)
{
    return finder->matched;
}

struct binary_reader_cost finder_cost(struct finder *finder)
{
    struct binary_reader_cost cost =
        finder->reader ? binary_reader_cost(finder->reader) : (struct binary_reader_cost){0};
    cost.cpu += finder->past_cost.cpu;
    return cost;
}

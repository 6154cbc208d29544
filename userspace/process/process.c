#include "process/process.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/fd.h"
#include "process/mapped_file.h"
#include "process/procfs.h"

#define REREAD_DELAY_MIN (50 * MILLISECOND)
#define REREAD_DELAY_MAX MINUTE
#define FORK_DEPTH_MAX 4
/* Unmapping is never reported, so a JIT that keeps moving on would grow the list for ever. */
#define MAPPINGS_MAX 131072

struct live_process *process_new(uint32_t pid, int64_t start)
{
    struct live_process *process = g_rc_box_new(struct live_process);
    *process = (struct live_process){
        .pid = pid,
        .live_tid = pid,
        .start = start,
        .space = address_space_new(),
        .reread_delay = REREAD_DELAY_MIN,
        .root_fd = -1,
    };
    return process;
}

struct live_process *process_ref(struct live_process *process)
{
    return g_rc_box_acquire(process);
}

static void process_clear(void *box)
{
    struct live_process *process = box;
    address_space_unref(process->space);
    fd_clear(&process->root_fd);
}

void process_unref(struct live_process *process)
{
    g_rc_box_release_full(process, process_clear);
}

bool long_name_set(char name[LONG_NAME_SIZE], const char *seen)
{
    bool changed = strncmp(name, seen, LONG_NAME_SIZE - 1) != 0;
    if (changed)
        memcpy(name, seen, LONG_NAME_SIZE - 1);
    return changed;
}

const char *process_full_name(const struct live_process *process)
{
    if (*process->long_name)
        return process->long_name;
    if (strlen(process->name) < TASK_NAME_SIZE - 1)
        return process->name;
    ARRAY_FOREACH (const struct mapping, mapping, process->space->mappings) {
        const char *slash = mapping->backing ? strrchr(mapping->backing->path, '/') : NULL;
        if (slash && g_str_has_prefix(slash + 1, process->name))
            return slash + 1;
    }
    return process->name;
}

void process_map(struct live_process *process, struct mapping mapping)
{
    if (process->space->mappings->len >= MAPPINGS_MAX)
        process_drop_mappings(process);
    address_space_map(&process->space, mapping);
}

void process_drop_mappings(struct live_process *process)
{
    address_space_unref(process->space);
    process->space = address_space_new();
    process->next_reread = 0;
    process->reread_delay = REREAD_DELAY_MIN;
    fd_clear(&process->root_fd);
}

/*
 * By now the process may have ended or be running another program. If it came from a fork, its
 * parent still has the same mappings; where the first stack lies tells which of them does.
 */
static uint32_t find_same_image(const struct live_process *process)
{
    uint32_t candidates[] = {process->live_tid, process->pid, process->parent_pid};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates) + FORK_DEPTH_MAX; i++) {
        uint32_t *candidate = &candidates[MIN(i, G_N_ELEMENTS(candidates) - 1)];
        struct procfs_stat stat = {0};
        if (*candidate && procfs_read_stat(*candidate, &stat) &&
            stat.first_stack == process->first_stack)
            return *candidate;
        *candidate = stat.parent_pid;
    }
    return 0;
}

bool process_reread_mappings(struct live_process *process, int64_t now)
{
    if (now < process->next_reread)
        return false;
    guint before = process->space->mappings->len;
    uint32_t tid = find_same_image(process);
    bool read = tid && procfs_fill_mappings(tid, &process->space);
    process->reread_delay = process->space->mappings->len > before
                                ? REREAD_DELAY_MIN
                                : MIN(2 * process->reread_delay, REREAD_DELAY_MAX);
    process->next_reread = now + process->reread_delay;
    return read;
}

struct file *process_open_file(struct live_process *process, struct file_pool *pool,
                               const struct mapping *mapping)
{
    struct backing *backing = mapping->backing;
    int fd = backing->path[0] == '/' ? mapped_file_find(process->live_tid, process->parent_pid,
                                                        mapping, &process->root_fd)
                                     : -1;
    /* A 32-bit process has another vDSO than ours, which would give it wrong names. */
    if (mapping->end <= UINT32_MAX && g_str_equal(backing->path, VDSO_PATH))
        memcpy(backing->path, NARROW_VDSO_PATH, sizeof VDSO_PATH);
    struct file *file = file_pool_add(pool, fd, process->root_fd, backing);
    g_clear_pointer(&backing->file, file_unref);
    backing->file = file;
    return file;
}

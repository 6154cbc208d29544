/* Copies the current thread's labels and tags into a record. */
#pragma once

#include "bpf/labels.h"
#include "bpf/scratch.bpf.h"

LABELS_INLINE bool label_memory_read(__u32 tid, void *to, __u64 size, __u64 address)
{
    return !bpf_probe_read_user(to, size, (void *)address);
}

__noinline int read_module_labels(struct scratch *scratch, __u64 address, __u64 thread_pointer)
{
    if (!scratch || !labels_read_module(0, &scratch->module, address))
        return 0;
    if (scratch->module.switched > scratch->switched)
        scratch->switched = scratch->module.switched;
    __u64 size = labels_read_block(0, scratch_tail(scratch), &scratch->module, thread_pointer);
    scratch->record.label_size += size;
    scratch->size += size;
    return 0;
}

struct label_loop {
    struct scratch *scratch;
    const struct instrumented *process;
    __u64 thread_pointer;
};

static long read_next_module(__u32 index, const struct label_loop *loop)
{
    __u64 address = loop->process->modules[index % MODULES_MAX];
    if (!address || loop->scratch->record.label_size > LABEL_BLOCKS_BYTES_MAX)
        return 1;
    read_module_labels(loop->scratch, address, loop->thread_pointer);
    return 0;
}

/* Returns false if the process has paused its own recording. */
static __always_inline bool read_labels(struct scratch *scratch, struct task_struct *task)
{
    const struct switches *now = only_value(&switches);
    if (!now || !now->labels)
        return true;
    struct instrumented *process = bpf_task_storage_get(&instrumented, task->group_leader, NULL, 0);
    if (!process)
        return true;
    /* On its way out a thread has no memory left to read. */
    if (!scratch->record.image)
        return !process->paused;
    if (process->image != scratch->record.image)
        return true;
    scratch->switched = 0;
    struct label_loop loop = {scratch, process, task_thread_pointer(task)};
    bpf_loop(MODULES_MAX, read_next_module, &loop, 0);
    process->paused = scratch->switched & 1;
    process->knows_pause = true;
    return !process->paused;
}

/*
 * Copies the current thread's labels and tags into a record.
 *
 * cprof.h keeps them in thread-local memory, text included, and lists that memory in a table by
 * thread pointer. So a label costs the program a few stores and no probe, one that was opened long
 * before cprof came is found too, and no pointer leads to a page that is not in memory.
 */
#pragma once

#include "bpf/scratch.bpf.h"

static __always_inline bool read_module(struct cprof_module *module, __u64 address)
{
    return !bpf_probe_read_user(module, sizeof *module, (void *)address) &&
           module->magic == CPROF_MAGIC;
}

/* Returns the address of the thread's own memory, of which `thread` is then the head, or 0. */
static __always_inline __u64 find_thread(struct cprof_thread *thread, __u64 buckets,
                                         __u64 thread_pointer)
{
    __u64 hash = cprof_thread_hash_(thread_pointer);
    __u64 slots[CPROF_BUCKET_SIZE];
    bpf_probe_read_user(slots, sizeof slots, (__u64 *)buckets + cprof_thread_bucket_(hash));
    for (int i = 0; i < CPROF_BUCKET_SIZE; i++) {
        __u64 address = slots[i] << 16 >> 16;
        if (slots[i] >> 48 == hash >> 48 &&
            !bpf_probe_read_user(thread, sizeof *thread, (void *)address) &&
            thread->owner == thread_pointer)
            return address;
    }
    __builtin_memset(thread, 0, sizeof *thread);
    return 0;
}

__noinline int read_module_labels(struct scratch *scratch, __u64 address, __u64 thread_pointer)
{
    struct cprof_module module;
    if (!scratch || !read_module(&module, address))
        return 0;
    if (module.switched > scratch->switched)
        scratch->switched = module.switched;

    struct label_block *block = scratch_tail(scratch);
    __builtin_memcpy(block->process_name, module.process_name, sizeof module.process_name);
    __u64 thread = find_thread(&block->thread, module.threads, thread_pointer);
    __u64 used = block->thread.state % PAGE_BYTES / 8 * 8;
    if (bpf_probe_read_user(block + 1, used, (struct cprof_thread *)thread + 1))
        used = 0;
    block->thread.state = used | block->thread.state >> 32 << 32;
    if (used || block->thread.name[0] || block->process_name[0]) {
        scratch->record.label_size += sizeof *block + used;
        scratch->size += sizeof *block + used;
    }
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
    /* The size must fit the record's 16 bits. */
    if (!address || loop->scratch->record.label_size > 8 * PAGE_BYTES)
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

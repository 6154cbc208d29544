/*
 * Reading a thread's labels and tags, compiled for both the kernel and user space.
 *
 * cprof.h keeps them in thread-local memory, text included, and lists that memory in a table by
 * thread pointer. So a label costs the program a few stores and no probe, one that was opened long
 * before cprof came is found too, and no pointer leads to a page that is not in memory.
 * The including file defines label_memory_read.
 */
#pragma once

#include <stdbool.h>

#include "bpf/probes.h"

#define LABELS_INLINE static inline __attribute__((always_inline))
#define LABEL_BYTES_MAX 4096
/* No further module is read past this, so that the size fits a record's 16 bits. */
#define LABEL_BLOCKS_BYTES_MAX (8 * LABEL_BYTES_MAX)

LABELS_INLINE bool label_memory_read(__u32 tid, void *to, __u64 size, __u64 address);

LABELS_INLINE bool labels_read_module(__u32 tid, struct cprof_module *module, __u64 address)
{
    return label_memory_read(tid, module, sizeof *module, address) && module->magic == CPROF_MAGIC;
}

/* Returns the address of the thread's own memory, of which `thread` is then the head, or 0. */
LABELS_INLINE __u64 labels_find_thread(__u32 tid, struct cprof_thread *thread, __u64 buckets,
                                       __u64 thread_pointer)
{
    __u64 hash = cprof_thread_hash_(thread_pointer);
    __u64 slots[CPROF_BUCKET_SIZE];
    bool is_read = label_memory_read(tid, slots, sizeof slots,
                                     buckets + cprof_thread_bucket_(hash) * sizeof *slots);
    for (int i = 0; is_read && i < CPROF_BUCKET_SIZE; i++) {
        __u64 address = slots[i] << 16 >> 16;
        if (slots[i] >> 48 == hash >> 48 &&
            label_memory_read(tid, thread, sizeof *thread, address) &&
            thread->owner == thread_pointer)
            return address;
    }
    __builtin_memset(thread, 0, sizeof *thread);
    return 0;
}

/* Returns the size of the block with its entries, or 0 if it says nothing. */
LABELS_INLINE __u64 labels_read_block(__u32 tid, struct label_block *block,
                                      const struct cprof_module *module, __u64 thread_pointer)
{
    __builtin_memcpy(block->process_name, module->process_name, sizeof block->process_name);
    __u64 thread = labels_find_thread(tid, &block->thread, module->threads, thread_pointer);
    __u64 used = block->thread.state % LABEL_BYTES_MAX / 8 * 8;
    if (used && !label_memory_read(tid, block + 1, used, thread + sizeof block->thread))
        used = 0;
    block->thread.state = used | block->thread.state >> 32 << 32;
    return used || block->thread.name[0] || block->process_name[0] ? sizeof *block + used : 0;
}

/* The place on each CPU where a record with stacks is put together. */
#pragma once

#include "bpf/cursor.h"
#include "bpf/record.bpf.h"
#include "bpf/runtime.h"

#define PAGE_BYTES 4096
#define SLICE_BYTES 1024
#define RECORD_BYTES_MAX (128 * 1024)

struct stack_memory {
    __u64 start;
    __u64 size;
    __u8 bytes[SLICE_BYTES + sizeof(__u64)];
};

struct scratch {
    __u64 busy;
    __u64 size;     /* of the record so far */
    __u64 switched; /* the latest of its modules, as in struct cprof_module */
    __u64 copy_from;
    __u64 copy_to;
    __u64 copy_is_blind;
    struct cprof_module module; /* here because the BPF stack is small */
    struct code_range range;    /* the last one used */
    struct cursor cursor;
    struct stack_memory memory;
    struct runtime_work work;
    union {
        struct record record;
        __u8 bytes[RECORD_BYTES_MAX + 2 * PAGE_BYTES];
    };
};

/* Indexed by CPU: a per-CPU map's values stop at 32 KiB. Each BPF file has its own. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct scratch));
} scratches SEC(".maps");

/* Where the next part of the record goes. There is room for two pages. */
static __always_inline void *scratch_tail(struct scratch *scratch)
{
    return scratch->bytes + scratch->size % RECORD_BYTES_MAX;
}

/* Apart, since before Linux 6.13 a whole chain of calls has only 512 bytes of stack. */
static __noinline struct scratch *scratch_begin(enum record_kind kind, struct task_struct *task,
                                                __u32 pid, __u64 time)
{
    __u32 cpu = bpf_get_smp_processor_id();
    struct scratch *scratch = bpf_map_lookup_elem(&scratches, &cpu);
    /* A uprobe's program can be preempted by another that runs on the same CPU. */
    if (!scratch || __sync_lock_test_and_set(&scratch->busy, 1))
        return NULL;
    record_begin(&scratch->record, kind, task, pid, time);
    scratch->size = sizeof(struct record);
    return scratch;
}

static __always_inline void scratch_discard(struct scratch *scratch)
{
    scratch->busy = 0;
}

/* Sends the record and frees the scratch. */
static __always_inline bool scratch_submit(struct scratch *scratch, void *ring)
{
    const struct record *record = &scratch->record;
    bool is_new = record->end == WALK_MISSED_CODE || record->meets_new_code ||
                  (record->user_frames && !record->table_version);
    bool sent = !bpf_ringbuf_output(ring, scratch->bytes, scratch->size % RECORD_BYTES_MAX,
                                    wakeup_flag(ring, record->time, is_new));
    scratch_discard(scratch);
    return sent;
}

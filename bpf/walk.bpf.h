/*
 * Walks a task's stacks into a record.
 *
 * The user stack is read in slices, and each frame's rule comes from the table of learned rules. At
 * the first frame without one, the rest of the stack is copied into the record: user space finishes
 * the walk and learns the rule. So no sample waits for a table, at the price of ring space while a
 * program is new. All state lives in map memory, which suits old and new verifiers alike.
 */
#pragma once

#include "bpf/labels.bpf.h"
#include "bpf/registers.bpf.h"
#include "bpf/runtimes.bpf.h"

/* More would save calls, but the verifier follows each. */
#define FRAMES_IN_ROUND 4

/* Reads on from a little below the address: a frame's saved registers are not asked for in order.
 */
__noinline int stack_memory_load(struct stack_memory *memory, __u64 address)
{
    if (!memory)
        return 0;
    __u64 in_page = address % PAGE_BYTES;
    __u64 below = in_page < 64 ? in_page : 64;
    __u64 size = PAGE_BYTES - in_page + below;
    if (size < below + sizeof(__u64))
        size = below + sizeof(__u64);
    barrier_var(size);
    if (size > SLICE_BYTES)
        size = SLICE_BYTES;
    memory->start = address - below;
    memory->size = bpf_probe_read_user(memory->bytes, size, (void *)memory->start) ? 0 : size - 7;
    return memory->size != 0;
}

STEP_INLINE bool stack_memory_read(struct stack_memory *memory, __u64 address, __u64 *word)
{
    if (address - memory->start >= memory->size && !stack_memory_load(memory, address))
        return false;
    *word = *(__u64 *)(memory->bytes + (address - memory->start) % SLICE_BYTES);
    return true;
}

/* Global functions are verified once each, which keeps loading quick. */
__noinline int find_code_range(struct code_range *found, const struct code_table *table,
                               __u64 address)
{
    if (!found || !table)
        return 0;
    __u64 index = 0;
    /* Unused ranges start at CODE_RANGE_UNUSED. Without branches there is one path to verify. */
    for (__u64 half = CODE_RANGES_MAX / 2; half; half /= 2) {
        __u64 distance = address - table->ranges[(index + half) % CODE_RANGES_MAX].start;
        barrier_var(distance);
        __u64 is_above = ~distance >> 63;
        barrier_var(is_above);
        index += is_above * half;
    }
    *found = table->ranges[index % CODE_RANGES_MAX];
    return address - found->start < found->end - found->start;
}

/* With a known rule this makes no call, since a guarded return costs as much as the step. */
static __always_inline int walk_one_frame(struct scratch *scratch, const struct code_table *table,
                                          const struct rule_table *rules,
                                          const struct runtime_setup *runtimes)
{
    struct cursor *cursor = &scratch->cursor;
    __u64 address = cursor->address;
    *(struct user_frame *)scratch_tail(scratch) =
        (struct user_frame){address, cursor->values[REGISTER_SP]};
    scratch->size += sizeof(struct user_frame);
    scratch->record.user_frames++;

    if (runtimes)
        runtimes_watch(scratch);
    if (settings.unwind == UNWIND_LEAF)
        return WALK_LEAF_ONLY;
    __u32 index = 0; /* of a rule that says to follow the frame pointer */
    if (settings.unwind != UNWIND_FP && !cursor->narrow) {
        struct code_range *range = &scratch->range;
        if (address - range->start >= range->end - range->start &&
            !find_code_range(range, table, address))
            return WALK_MISSED_CODE;
        if (range->file != FILE_NONE) {
            index = rule_table_find(rules, range->file, address - range->start + range->offset);
            if (!index)
                return WALK_MISSED_RULE;
        } else if (runtimes_meet_generated(scratch, runtimes)) {
            return runtimes_step(scratch, runtimes);
        }
    }
    const struct unwind_rule *rule = &rules->rules[index % RULES_MAX];
    barrier_var(rule);
    return step_by_rule(cursor, rule, &scratch->memory);
}

struct walk_loop {
    struct scratch *scratch;
    const struct code_table *table;
    const struct rule_table *rules;
    const struct runtime_setup *runtimes;
};

static long walk_next_frames(__u32 index, const struct walk_loop *loop)
{
    int end = WALK_GOES_ON;
#pragma nounroll
    for (int i = 0; i < FRAMES_IN_ROUND && end == WALK_GOES_ON; i++)
        end = walk_one_frame(loop->scratch, loop->table, loop->rules, loop->runtimes);
    loop->scratch->record.end = end;
    return end != WALK_GOES_ON;
}

__noinline int walk_frames(struct scratch *scratch, const struct code_table *table,
                           const struct rule_table *rules, const struct runtime_setup *runtimes)
{
    if (scratch && rules)
        bpf_loop(USER_FRAMES_MAX / FRAMES_IN_ROUND, walk_next_frames,
                 &(struct walk_loop){scratch, table, rules, runtimes}, 0);
    return 0;
}

static long copy_next_page(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    if (scratch->copy_from >= scratch->copy_to)
        return 1;
    __u64 size = PAGE_BYTES - scratch->copy_from % PAGE_BYTES;
    if (size > scratch->copy_to - scratch->copy_from)
        size = scratch->copy_to - scratch->copy_from;
    barrier_var(size);
    if (size > PAGE_BYTES)
        return 1;
    /* A page that a large frame never touched reads as zeros, and the stack goes on above it. */
    if (bpf_probe_read_user(scratch_tail(scratch), size, (void *)scratch->copy_from) && index &&
        scratch->copy_is_blind)
        return 1;
    scratch->copy_from += size;
    scratch->size += size;
    scratch->record.copy_size += size;
    return 0;
}

static __always_inline void copy_rest_of_stack(struct scratch *scratch, struct task_struct *task,
                                               void *ring)
{
    bpf_probe_read_kernel(scratch_tail(scratch), CURSOR_SENT_SIZE, &scratch->cursor);
    scratch->size += CURSOR_SENT_SIZE;

    __u64 from = scratch->cursor.values[REGISTER_SP] - RED_ZONE;
    __u64 size = cursor_stack_left(&scratch->cursor, task_thread_pointer(task));
    scratch->copy_is_blind = !size;
    size = size ?: BLIND_COPY_BYTES;
    if (size > RECORD_BYTES_MAX - 1 - scratch->size)
        size = RECORD_BYTES_MAX - 1 - scratch->size;

    /* Under pressure a shorter copy is better than a lost sample. */
    __u64 room = (settings.ring_size - bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA)) / 3;
    if (size > room) {
        size = room;
        count(COUNT_COPIES_SHORTENED, 1);
    }
    scratch->copy_from = from;
    scratch->copy_to = from + size;
    bpf_loop(RECORD_BYTES_MAX / PAGE_BYTES + 1, copy_next_page, &scratch, 0);
}

static __always_inline void walk_kernel_stack(struct scratch *scratch, struct registers *context)
{
    const struct switches *now = only_value(&switches);
    bool is_in_kernel = (__s64)context->words[SAVED_PC] < 0;
    if (!is_in_kernel || !now || !now->kernel_stacks)
        return;
    long size = bpf_get_stack(context, scratch_tail(scratch), KERNEL_FRAMES_MAX * sizeof(__u64), 0);
    if (size > 0) {
        scratch->record.kernel_frames = (__u64)size / sizeof(__u64);
        scratch->size += size;
    }
}

/* `task` must be the current one: only its memory can be read. */
static __always_inline void walk_user_stack(struct scratch *scratch, struct task_struct *task,
                                            void *ring)
{
    struct record *record = &scratch->record;
    record->end = WALK_WHOLE;
    if (!record->image)
        return;
    read_user_registers(&scratch->cursor, task);
    scratch->memory.size = 0;
    scratch->range.start = scratch->range.end = 0;

    const struct code_table *table = bpf_map_lookup_elem(&code_tables, &record->pid);
    if (table && table->image != record->image)
        table = NULL;
    record->table_version = table ? table->version : 0;
    const struct runtime_setup *runtimes = runtimes_find(record);
    walk_frames(scratch, table, only_value(&rule_table), runtimes);
    if (runtimes)
        runtimes_read(scratch, runtimes, task_thread_pointer(task));

    if (record->end == WALK_GOES_ON)
        record->end = WALK_TOO_DEEP;
    else if (record->end == WALK_MISSED_RULE || record->end == WALK_MISSED_CODE)
        copy_rest_of_stack(scratch, task, ring);
}

/*
 * Everything that makes up the current task's stack. Any payload must be in the record already.
 * Without a `context` the kernel's frames are left out. If the process has paused its own
 * recording, this discards the record and returns false.
 */
static __always_inline bool walk_stacks(struct scratch *scratch, void *context,
                                        struct task_struct *task, void *ring)
{
    if (!read_labels(scratch, task)) {
        scratch_discard(scratch);
        return false;
    }
    if (context)
        walk_kernel_stack(scratch, context);
    walk_user_stack(scratch, task, ring);
    return true;
}

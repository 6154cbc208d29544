/* Filling in a record's header, and handing the record to user space. */
#pragma once

#include "bpf/target.bpf.h"

/* The least time between two wake-ups of the agent by one CPU. */
#define WAKEUP_GAP_URGENT 4000000
#define WAKEUP_GAP_FILLING 1000000

static __always_inline bool has_user_stack(struct task_struct *task)
{
    /* Without an mm it is exiting. In an exec, start_code is set when the new program is whole. */
    return !(task->flags & (PF_KTHREAD | PF_IO_WORKER)) && task->mm && task->mm->start_code;
}

static __always_inline __u64 task_image(struct task_struct *task)
{
    return task->group_leader->start_time + task->self_exec_id;
}

static __always_inline void record_begin(struct record *record, enum record_kind kind,
                                         struct task_struct *task, __u32 pid, __u64 time)
{
    struct task_struct *leader = task->group_leader;
    *record = (struct record){
        .time = time,
        .kind = kind,
        .pid = pid,
        .tid = task->pid == task->tgid ? pid : visible_tid(task),
        .sleeps = task->nvcsw,
        .switches = task->nvcsw + task->nivcsw,
        .process_birth = leader->start_time,
        .thread_birth = task->start_time,
        .cgroup = task_cgroup_id(task),
    };
    if (has_user_stack(task)) {
        record->image = task_image(task);
        struct mm_struct *mm = task->mm;
        record->first_stack = mm->start_stack;
        record->private_pages = MM_PAGES(mm, RESIDENT_ANONYMOUS);
        record->resident_pages =
            record->private_pages + MM_PAGES(mm, RESIDENT_FILE) + MM_PAGES(mm, RESIDENT_SHARED);
    }
    copy_name(record->process_name, leader);
    copy_name(record->thread_name, task);
}

static __always_inline void *own_ring(void)
{
    __u32 cpu = bpf_get_smp_processor_id();
    return bpf_map_lookup_elem(&rings, &cpu);
}

/*
 * The agent drains on a timer, so a record normally wakes nobody. It is woken when the ring fills,
 * and when it must open a process's files before the process ends.
 */
static __always_inline __u64 wakeup_flag(void *ring, __u64 now, bool urgent)
{
    bool filling = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > settings.ring_size / 4;
    if (!filling && !urgent)
        return BPF_RB_NO_WAKEUP;
    struct cpu_state *state = only_value(&cpu_states);
    if (!state || now - state->last_wakeup < (filling ? WAKEUP_GAP_FILLING : WAKEUP_GAP_URGENT))
        return BPF_RB_NO_WAKEUP;
    state->last_wakeup = now;
    return BPF_RB_FORCE_WAKEUP;
}

/* A record with no stack, written straight into the ring, which may be NULL. `size` is a constant.
 */
static __always_inline bool record_send(void *ring, enum record_kind kind, struct task_struct *task,
                                        __u32 pid, __u64 now, const __u64 *payload,
                                        const __u32 size)
{
    struct record *record = ring ? bpf_ringbuf_reserve(ring, sizeof *record + size, 0) : NULL;
    if (!record)
        return false;
    record_begin(record, kind, task, pid, now);
    record->payload_size = size;
    __builtin_memcpy((__u64 *)(record + 1), payload, size);
    bpf_ringbuf_submit(record, wakeup_flag(ring, now, false));
    return true;
}

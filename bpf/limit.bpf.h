/* Keeps a process that floods markers from costing others theirs, or anyone's samples. */
#pragma once

#include "bpf/record.bpf.h"

/* A process that has sent less than this part of its limit is not the one that fills a ring. */
#define LIGHT_USE 32

static __always_inline struct instrumented *find_process(struct task_struct *task)
{
    struct instrumented *process = bpf_task_storage_get(&instrumented, task->group_leader, NULL,
                                                        BPF_LOCAL_STORAGE_GET_F_CREATE);
    /* Of two threads that create it at the same moment, one gets nothing. */
    if (!process)
        process = bpf_task_storage_get(&instrumented, task->group_leader, NULL,
                                       BPF_LOCAL_STORAGE_GET_F_CREATE);
    __u64 image = task_image(task);
    if (process && process->image != image)
        *process = (struct instrumented){.image = image};
    return process;
}

/*
 * Markers leave a quarter of the ring to samples, and the quarter before it to processes that send
 * few. The limit cuts off the end of a second, which leaves most intervals with both their ends.
 */
static __always_inline bool admit_marker(struct instrumented *process, void *ring, __u32 rate,
                                         __u64 now, __u64 markers)
{
    if ((__s64)(now - process->second) >= (__s64)SECOND) {
        process->second = now;
        process->sent = 0;
    }
    bool is_over = rate && process->sent >= rate;
    __u32 quarters = process->sent <= rate / LIGHT_USE || !rate ? 3 : 2;
    if (is_over || bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > settings.ring_size / 4 * quarters) {
        if (is_over)
            count(COUNT_MARKERS_LIMITED, markers);
        else
            count(COUNT_MARKERS_LOST, markers);
        return false;
    }
    if (rate)
        __sync_fetch_and_add(&process->sent, 1);
    return true;
}

/* The ring, if the task's process may send a marker now. */
static __always_inline void *ring_for_marker(struct task_struct *task, __u64 now)
{
    const struct switches *switched = only_value(&switches);
    struct instrumented *process = find_process(task);
    void *ring = own_ring();
    if (!switched || switched->paused || (process && process->paused))
        return NULL;
    if (process && ring)
        return admit_marker(process, ring, switched->marker_rate, now, 1) ? ring : NULL;
    count(COUNT_MARKERS_LOST, 1);
    return NULL;
}

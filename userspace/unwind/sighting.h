/* From a record to the thread that it came from. */
#pragma once

#include "bpf/records.h"
#include "process/tracker.h"

static inline struct live_thread *sighting_take(struct tracker *tracker,
                                                const struct record *record)
{
    struct sighting sighting = {
        .time = (int64_t)record->time,
        .pid = record->pid,
        .tid = record->tid,
        .process_birth = record->process_birth,
        .thread_birth = record->thread_birth,
        .image = record->image,
        .first_stack = record->first_stack,
        .cgroup = record->cgroup,
        .process_name = record->process_name,
        .thread_name = record->thread_name,
    };
    return tracker_see(tracker, &sighting);
}

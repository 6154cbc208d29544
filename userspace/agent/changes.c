#include "agent/changes.h"

struct mapping changes_mapping(const struct recorder *recorder, const struct change *change)
{
    return (struct mapping){
        .start = change->start,
        .end = change->end,
        .offset = change->offset,
        .backing =
            backing_new(change->name, change->device, change->inode, change->inode_generation,
                        window_unix_time(&recorder->window, change->time)),
    };
}

static struct live_process *take_mapping(struct recorder *recorder, const struct change *change)
{
    struct live_process *process = tracker_find(recorder->tracker, change->pid);
    if (!process)
        return NULL;
    struct mapping mapping = changes_mapping(recorder, change);
    unwinder_note_mapping(recorder->unwinder, process, &mapping);
    process_map(process, mapping);
    return process;
}

void changes_take(void *context, const struct change *change)
{
    struct recorder *recorder = context;
    struct live_process *changed = NULL;
    switch (change->kind) {
    case CHANGE_FORK:
        if (capture_may_sample(recorder->capture, change->pid))
            changed =
                tracker_fork(recorder->tracker, change->pid, change->parent_pid, change->time);
        break;
    case CHANGE_EXEC:
        if (change->pid == recorder->unborn_pid)
            recorder->unborn_pid = 0;
        if (capture_may_sample(recorder->capture, change->pid))
            changed = tracker_exec(recorder->tracker, change->pid, change->name, change->time);
        break;
    case CHANGE_MAP:
        changed = take_mapping(recorder, change);
        break;
    case CHANGE_EXIT:
        tracker_exit(recorder->tracker, change->pid, change->tid, change->time);
        break;
    case CHANGE_LOST:
        recorder->changes_lost += change->lost;
        recorder->unborn_pid = 0;
        tracker_distrust(recorder->tracker, change->time);
        G_GNUC_FALLTHROUGH;
    case CHANGE_KERNEL_CODE_ADDED:
    case CHANGE_KERNEL_CODE_REMOVED:
        unwinder_note_change(recorder->unwinder, change);
        break;
    }
    PARTS_CALL(recorder->parts, change_seen, change)
    if (changed)
        PARTS_CALL(recorder->parts, process_changed, changed, change)
}

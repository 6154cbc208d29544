/* Lists the threads that are targets now, by the same test as every other program applies. */
#include "bpf/record.bpf.h"

SEC("iter/task")
int list_task(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    __u32 pid = task ? target_pid(task) : 0;
    if (!task || !pid || !has_user_stack(task))
        return 0;
    struct pid *ids = task->thread_pid;
    struct task_entry entry = {.own_tid = pid_number_at(ids, ids->level).id};
    record_begin(&entry.record, RECORD_SAMPLE, task, pid, bpf_ktime_get_ns());
    bpf_seq_write(context->meta->seq, &entry, sizeof entry);
    return 0;
}

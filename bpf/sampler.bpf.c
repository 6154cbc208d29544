/*
 * The CPU sampler, run by a timer on every CPU.
 *
 * Timers that follow a task would spare other CPUs the interrupt, but each new child would start a
 * full period and a short one would never be seen. Timers on CPUs give every task its true share,
 * and what is not a target is dropped here at once.
 */
#include "bpf/walk.bpf.h"

SEC("perf_event")
int take_sample(void *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u64 now = bpf_ktime_get_ns();
    __u32 pid = target_pid(task);
    if (pid) {
        void *ring = own_ring();
        struct scratch *scratch = ring ? scratch_begin(RECORD_SAMPLE, task, pid, now) : NULL;
        if (!scratch || walk_stacks(scratch, context, task, ring)) {
            count(COUNT_SAMPLES_TAKEN, 1);
            if (!scratch || !scratch_submit(scratch, ring))
                count(COUNT_SAMPLES_LOST, 1);
        }
    }
    count(COUNT_BPF_NANOSECONDS, bpf_ktime_get_ns() - now);
    return 0;
}

/* A new process is a target if its parent is. Writing the bit either way copes with reused pids. */
SEC("tp_btf/sched_process_fork")
int BPF_PROG(follow_fork, struct task_struct *parent, struct task_struct *child)
{
    if (child->pid != child->tgid)
        return 0;
    __u32 pid = visible_tid(child);
    __u64 *word = target_word(pid);
    if (!pid || !word)
        return 0;
    if (is_target_pid(visible_pid(parent)))
        __sync_fetch_and_or(word, 1ULL << pid % 64);
    else
        __sync_fetch_and_and(word, ~(1ULL << pid % 64));
    return 0;
}

/* cprof runs this once itself. In an object of its own it would cost another reading of BTF. */
SEC("raw_tp")
int find_own_namespace(void *context)
{
    struct pid *pid = bpf_get_current_task_btf()->thread_pid;
    struct switches *own = only_value(&switches);
    if (own) {
        own->pid_level = pid->level;
        own->pid_namespace = pid_number_at(pid, own->pid_level).namespace;
    }
    return 0;
}

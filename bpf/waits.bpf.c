/*
 * Waits, and the scheduler's markers.
 *
 * A context switch only notes the time. Whether a wait is sampled is decided at its end, by its
 * length, and only then is the stack walked: it has not changed meanwhile. A wait longer than the
 * period is always kept, with its true length; shorter ones add up, and the one that completes a
 * period stands for it.
 *
 * The walk must run in the woken thread. Linux 6.16 has a tracepoint there. Before it, the end of
 * the system call serves, and a wait outside of one takes the stack of the next call or wait.
 */
#include "bpf/waits.h"
#include "bpf/files.bpf.h"
#include "bpf/limit.bpf.h"
#include "bpf/pressure.bpf.h"
#include "bpf/walk.bpf.h"

#define TASK_UNINTERRUPTIBLE 2
#define SAMPLES_IN_SLICE 400
#define PHASE_ONE (1ULL << 32)
#define GROUP_DEPTH_MAX 6

const volatile bool wants_waits;
const volatile bool wants_markers;

__u64 wait_period; /* 0 while sampling is paused */
__u64 watched_since;
__u64 list_until;

struct thread_state {
    __u64 off_since; /* 0 while it runs; moves on as parts of the wait are reported */
    __u64 woken;     /* 0 while it is blocked */
    __u64 blocked_phase;
    __u64 runnable_phase;
    __u64 throttled; /* the total of its cgroups when it left the CPU */
    struct schedule_payload awake;
    bool is_uninterruptible;
    bool is_in_io;
    bool is_due; /* the rest is filled in, and waits for its user stack */
    __u32 kernel_bytes;
    struct wait_payload due;
    __u64 kernel_frames[WAIT_KERNEL_FRAMES_MAX];
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct thread_state);
} thread_states SEC(".maps");

struct cpu_waits {
    struct pressure pressure;
    bool is_due; /* of the running thread: spares its system calls a look at its state */
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct cpu_waits);
} cpu_waits SEC(".maps");

/* A thread that is met for the first time has been off the CPU all along. */
static __always_inline struct thread_state *state_of(struct task_struct *task)
{
    if (task->flags & PF_KTHREAD)
        return NULL;
    struct thread_state *state = bpf_task_storage_get(&thread_states, task, NULL, 0);
    if (state || !has_user_stack(task) || !target_pid(task))
        return state;
    state = bpf_task_storage_get(&thread_states, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (state) {
        state->off_since = task->start_time;
        state->woken = task->__state ? 0 : task->start_time;
        state->is_uninterruptible = task->__state & TASK_UNINTERRUPTIBLE;
        state->blocked_phase = bpf_get_prandom_u32();
        state->runnable_phase = bpf_get_prandom_u32();
    }
    return state;
}

static __always_inline __u64 throttled_time(struct task_struct *task)
{
    if (!bpf_core_field_exists(struct cfs_bandwidth, throttled_time))
        return 0;
    __u64 total = 0;
    struct task_group *group = task->sched_task_group;
    for (int depth = 0; depth < GROUP_DEPTH_MAX && group; depth++, group = group->parent)
        total += group->cfs_bandwidth.throttled_time;
    return total;
}

static __always_inline void send_schedule(struct task_struct *task,
                                          const struct schedule_payload *payload, __u64 now)
{
    __u32 pid = target_pid(task);
    void *ring = pid ? ring_for_marker(task, now) : NULL;
    if (ring && !record_send(ring, RECORD_SCHEDULE, task, pid, now, (const __u64 *)payload,
                             sizeof *payload))
        count(COUNT_MARKERS_LOST, 1);
}

/* Splits the time up to `now` at the wake-up, and gives each part its whole length. */
static __always_inline void measure_wait(struct wait_payload *wait,
                                         const struct thread_state *state, __u64 since, __u64 now)
{
    since = since > watched_since ? since : watched_since;
    since = since < now ? since : now;
    __u64 woken = state->woken && state->woken < now ? state->woken : now;
    woken = woken > since ? woken : since;
    wait->blocked = (struct wait_span){since, woken - since};
    wait->runnable = (struct wait_span){woken, now - woken};
    wait->is_uninterruptible = state->is_uninterruptible;
    wait->is_in_io = state->is_in_io;
}

static __always_inline void describe_call(struct wait_payload *wait, struct task_struct *task)
{
    wait->call = task_call(task);
    wait->file_mode = file_mode(task_file(task, task_register(task, SAVED_CALL_ARGUMENT_1)));
}

static __always_inline __u32 read_kernel_stack(struct task_struct *task, __u64 *frames)
{
    const struct switches *switched = only_value(&switches);
    long size = switched && switched->kernel_stacks
                    ? bpf_get_task_stack(task, frames, WAIT_KERNEL_FRAMES_MAX * sizeof *frames, 0)
                    : 0;
    return size > 0 ? size : 0;
}

static __always_inline void sample_span(struct wait_span *span, __u64 *phase, __u64 period)
{
    if (span->weight >= period)
        return;
    *phase += span->weight * (PHASE_ONE >> 8) / period << 8;
    span->weight = *phase >= PHASE_ONE ? period : 0;
    *phase %= PHASE_ONE;
}

/* Runs in the thread whose wait it was. */
__noinline int send_due_wait(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_state *state = bpf_task_storage_get(&thread_states, task, NULL, 0);
    struct cpu_waits *cpu = only_value(&cpu_waits);
    if (!cpu || !state)
        return 0;
    cpu->is_due = state->is_due = false;
    __u64 now = bpf_ktime_get_ns();
    __u32 pid = target_pid(task);
    if (!pid)
        return 0;
    void *ring = own_ring();
    struct scratch *scratch = ring ? scratch_begin(RECORD_WAIT, task, pid, now) : NULL;
    if (!scratch) {
        count(COUNT_WAITS_LOST, 1);
        return 0;
    }
    *(struct wait_payload *)(&scratch->record + 1) = state->due;
    scratch->size += scratch->record.payload_size = sizeof state->due;
    if (!read_labels(scratch, task)) {
        scratch_discard(scratch);
        return 0;
    }
    bpf_probe_read_kernel(scratch_tail(scratch), sizeof state->kernel_frames, state->kernel_frames);
    scratch->record.kernel_frames = state->kernel_bytes / sizeof(__u64);
    scratch->size += state->kernel_bytes;
    walk_user_stack(scratch, task, ring);
    if (!scratch_submit(scratch, ring))
        count(COUNT_WAITS_LOST, 1);
    count(COUNT_BPF_NANOSECONDS, bpf_ktime_get_ns() - now);
    return 0;
}

static __noinline void leave_cpu(struct thread_state *state, struct task_struct *task,
                                 bool is_blocked, __u32 task_state, __u64 now)
{
    state->woken = is_blocked ? 0 : now;
    state->is_uninterruptible = task_state & TASK_UNINTERRUPTIBLE;
    state->is_in_io = state->is_uninterruptible && BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
    state->off_since = now;
    if (!wants_markers)
        return;
    state->throttled = throttled_time(task) + 1;
    if (is_blocked && state->awake.start) {
        state->awake.cpu = bpf_get_smp_processor_id();
        send_schedule(task, &state->awake, now);
        state->awake = (struct schedule_payload){0};
    }
}

static __noinline void enter_cpu(struct thread_state *state, struct task_struct *task,
                                 struct cpu_waits *cpu, __u64 now)
{
    __u64 since = __sync_lock_test_and_set(&state->off_since, 0);
    if (!since)
        return;
    struct wait_payload *wait = &state->due;
    measure_wait(wait, state, since, now);
    if (wants_markers) {
        state->awake.start = state->awake.start ?: wait->runnable.start;
        if (state->throttled && wait->runnable.weight > SECOND / 5000 &&
            throttled_time(task) + 1 > state->throttled)
            send_schedule(
                task, &(struct schedule_payload){wait->runnable.start, SCHEDULE_THROTTLED}, now);
    }
    if (!wants_waits || !wait_period)
        return;
    __u64 period = pressure_interval(&cpu->pressure, wait_period, SAMPLES_IN_SLICE, now);
    sample_span(&wait->blocked, &state->blocked_phase, period);
    sample_span(&wait->runnable, &state->runnable_phase, period);
    if (!wait->blocked.weight && !wait->runnable.weight)
        return;
    describe_call(wait, task);
    state->kernel_bytes = read_kernel_stack(task, state->kernel_frames);
    cpu->is_due = state->is_due = true;
    cpu->pressure.sent++;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool is_preempted, struct task_struct *previous, struct task_struct *next,
             unsigned previous_state)
{
    struct cpu_waits *cpu = only_value(&cpu_waits);
    if (!cpu)
        return 0;
    if (wants_waits && cpu->is_due)
        send_due_wait();
    cpu->is_due = false;
    struct thread_state *leaving = state_of(previous);
    struct thread_state *entering = state_of(next);
    __u64 now = leaving ? bpf_ktime_get_ns() : 0;
    if (leaving)
        leave_cpu(leaving, previous, !is_preempted && previous_state, previous_state, now);
    if (entering)
        enter_cpu(entering, next, cpu, now ?: bpf_ktime_get_ns());
    return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
    struct thread_state *state = state_of(task);
    if (!state || state->woken)
        return 0;
    state->woken = bpf_ktime_get_ns();
    if (!wants_markers)
        return 0;
    struct task_struct *waker = bpf_get_current_task_btf();
    state->awake.waker_tid = visible_tid(waker);
    if (state->awake.waker_tid)
        copy_name(state->awake.waker_name, waker);
    return 0;
}

static __always_inline int resume(void)
{
    const struct cpu_waits *cpu = only_value(&cpu_waits);
    return cpu && cpu->is_due && send_due_wait();
}

SEC("tp_btf/sched_exit_tp")
int on_resume(void *context)
{
    resume();
    return 0;
}

SEC("tp_btf/sys_exit")
int on_call_end(void *context)
{
    resume();
    return 0;
}

struct sleeper sleeper;

/* Reports each wait that is going on, up to `list_until`. With 0 it only tells who still waits. */
SEC("iter/task")
int list_sleeper(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    /* One that is not blocked and has never been switched is on a CPU. */
    if (!task || !has_user_stack(task) ||
        (!task->__state && !bpf_task_storage_get(&thread_states, task, NULL, 0)))
        return 0;
    __u32 pid = target_pid(task);
    struct thread_state *state = pid ? state_of(task) : NULL;
    __u64 since = state ? state->off_since : 0;
    if (!state || !since || (list_until && since >= list_until))
        return 0;
    record_begin(&sleeper.record, RECORD_WAIT, task, pid, list_until);
    if (!list_until) {
        bpf_seq_write(context->meta->seq, &sleeper.record, sizeof sleeper.record);
        return 0;
    }
    measure_wait(&sleeper.wait, state, since, list_until);
    read_user_registers(&sleeper.cursor, task);
    describe_call(&sleeper.wait, task);
    sleeper.record.kernel_frames = read_kernel_stack(task, sleeper.kernel_frames) / sizeof(__u64);
    sleeper.thread_pointer = task_thread_pointer(task);
    const struct instrumented *process =
        bpf_task_storage_get(&instrumented, task->group_leader, NULL, 0);
    sleeper.modules[0] = 0;
    if (process && process->image == sleeper.record.image)
        __builtin_memcpy(sleeper.modules, process->modules, sizeof sleeper.modules);
    /* When the buffer is full, the kernel drops what was written and runs this again. */
    if (!bpf_seq_write(context->meta->seq, &sleeper, sizeof sleeper))
        __sync_val_compare_and_swap(&state->off_since, since, list_until);
    return 0;
}

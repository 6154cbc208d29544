#include "unwind/window.h"

#include "base/clock.h"

/* Less than this is the noise of reading two clocks, and must not move times between windows. */
#define CLOCK_STEP_MIN (2 * MILLISECOND)
#define CLOCK_READINGS 3

/* The quickest of a few readings, since any one may be preempted. */
static int64_t measure_unix_offset(void)
{
    int64_t offset = 0;
    int64_t shortest = INT64_MAX;
    for (int i = 0; i < CLOCK_READINGS; i++) {
        int64_t before = clock_monotonic();
        int64_t unix_time = clock_unix();
        int64_t taken = clock_monotonic() - before;
        if (taken < shortest) {
            shortest = taken;
            offset = unix_time - before;
        }
    }
    return offset;
}

void window_begin(struct window *window, int64_t start, const char *host)
{
    int64_t offset = measure_unix_offset();
    if (ABS(offset - window->unix_offset) >= CLOCK_STEP_MIN)
        window->unix_offset = offset;
    window->profile = profile_new();
    window->profile->sequence = window->number++;
    window->profile->start = window_unix_time(window, start);
    window->start = start;
    window->host = profile_intern(window->profile, host);
    window->tags = NONE;
}

uint32_t window_process(struct window *window, struct live_process *process)
{
    struct profile *profile = window->profile;
    bool is_new = process->row.window != window->number;
    if (is_new) {
        struct process row = {
            .birth = process->start,
            .host = window->host,
            .pid = process->pid,
            .start = window_unix_time(window, process->start),
            .end = window_unix_time(window, process->end),
            .tags = window->tags,
        };
        process->row = (struct window_row){window->number, table_intern(&profile->processes, &row)};
    }
    if (is_new || process->renamed)
        profile_processes(profile)[process->row.id].name =
            profile_intern(profile, process_full_name(process));
    process->renamed = false;
    if (is_new)
        window->process_added(window->context, process, process->row.id);
    return process->row.id;
}

uint32_t window_thread(struct window *window, struct live_thread *thread)
{
    struct profile *profile = window->profile;
    uint32_t process = window_process(window, thread->process);
    bool is_new = thread->row.window != window->number;
    if (is_new) {
        struct thread row = {
            .birth = thread->start,
            .process = process,
            .tid = thread->tid,
            .start = window_unix_time(window, thread->start),
            .end = window_unix_time(window, thread->end),
        };
        thread->row = (struct window_row){window->number, table_intern(&profile->threads, &row)};
    }
    bool is_main = thread->tid == thread->process->pid;
    if (is_new || thread->renamed || (is_main && !*thread->long_name)) {
        profile_threads(profile)[thread->row.id].name =
            is_main && !*thread->long_name
                ? profile_processes(profile)[process].name
                : profile_intern(profile, *thread->long_name ? thread->long_name : thread->name);
    }
    thread->renamed = false;
    return thread->row.id;
}

void window_end_process(struct window *window, const struct live_process *process)
{
    if (process->row.window == window->number)
        profile_processes(window->profile)[process->row.id].end =
            window_unix_time(window, process->end);
}

void window_end_thread(struct window *window, const struct live_thread *thread)
{
    if (thread->row.window == window->number)
        profile_threads(window->profile)[thread->row.id].end =
            window_unix_time(window, thread->end);
}

/* The window being filled: its profile, its clock, and the rows of the tasks seen in it. */
#pragma once

#include "process/process.h"
#include "profile/profile.h"

struct window {
    struct profile *profile;
    uint32_t number;     /* from 1; what is kept for one window is stale in the next */
    int64_t start;       /* monotonic */
    int64_t unix_offset; /* fixed for the window, so that a clock step cannot reorder it */
    uint32_t host;       /* text */
    uint32_t tags;       /* that every process gets */
    /* Told of each process when it gets its row. */
    void (*process_added)(void *context, const struct live_process *process, uint32_t row);
    void *context;
};

/* Begins the next window with an empty profile. The last one's must have been taken. */
void window_begin(struct window *window, int64_t start, const char *host);

/* From the monotonic clock to the profile's. 0 stays 0. */
static inline int64_t window_unix_time(const struct window *window, int64_t time)
{
    return time ? (time + window->unix_offset) / 1000 * 1000 : 0;
}

/* The same for an event that belongs in this window, even if it reached us a moment late. */
static inline int64_t window_event_time(const struct window *window, int64_t time)
{
    return window_unix_time(window, MAX(time, window->start));
}

/* These give the task's row, which they add or bring up to date. */
uint32_t window_process(struct window *window, struct live_process *process);
uint32_t window_thread(struct window *window, struct live_thread *thread);

/* These note the task's end, if it has a row. */
void window_end_process(struct window *window, const struct live_process *process);
void window_end_thread(struct window *window, const struct live_thread *thread);

/*
 * A part is one job that runs beside the recording loop, in a file of its own. Every hook may be
 * NULL, and runs on the loop's thread unless it says otherwise. Parts run in the order of parts.c.
 */
#pragma once

#include "agent/config.h"
#include "capture/sideband.h"
#include "process/process.h"
#include "profile/profile.h"
#include "unwind/annotations.h"

struct agent;

struct part {
    size_t state_size; /* the hooks' `state`, zeroed at first */
    /* Asked again when the features change. With `window_closed`, the answer must not change. */
    bool (*wanted)(const struct config *config);
    uint32_t features; /* it is cleared and started afresh when one of these changes */
    /* Before any BPF is loaded: the place to refuse what cannot work. */
    bool (*prepare)(void *state, struct agent *agent, GError **error);
    /* The recorder is there and has a window; sampling begins when all parts have started. */
    bool (*start)(void *state, struct agent *agent, GError **error);

    /* After each drain: a few times a second, and more often under load. */
    void (*tick)(void *state, int64_t now);
    /* Every change on the host, whether or not its process is known. */
    void (*change_seen)(void *state, const struct change *change);
    /* After the process was brought up to date with a fork, an exec or a mapping. */
    void (*process_changed)(void *state, struct live_process *process, const struct change *change);
    /* Once in each window in which the process has a record. */
    void (*process_added)(void *state, const struct live_process *process, uint32_t row);
    void (*process_removed)(void *state, const struct live_process *process);
    /* For each record whose stack goes into the window, before it is unwound. */
    void (*annotate)(void *state, const struct record *record, struct live_thread *thread,
                     struct annotations *annotations);
    /* The thread's `end` is set. */
    void (*thread_ended)(void *state, struct live_thread *thread);
    /* The last chance to add to the window. Its native frames have no names yet. */
    void (*window_closing)(void *state, struct profile *window);
    /* On the worker's thread, with the window whole. */
    void (*window_closed)(void *state, const struct profile *window);

    /* After the last window_closed. Failing makes the exit status 1. */
    bool (*finish)(void *state, GError **error);
    /* Also called when `prepare` or `start` failed. */
    void (*clear)(void *state);
};

/*
 * Turning messages into markers. The record of a start is held until its end, and so is that of a
 * backtrace until it is used: unlike a row, a record is still of use in a later window.
 */
#pragma once

#include "probe/program.h"

#define TASK_CATEGORY "Task"

/* A message, and where it came from. */
struct event {
    struct programs *programs;
    struct program *program;
    const struct record *record;
    size_t offset; /* of the message in the record's payload */
    struct live_thread *thread;
    struct probe_message *message;
};

void intervals_add_instant(const struct event *event);
/* `waited` is how long a task was queued, or negative. */
void intervals_start(const struct event *event, int64_t waited);
void intervals_add_phase(const struct event *event);
void intervals_end(const struct event *event);
/* For a start whose end will never come. It becomes an instant. */
void intervals_abandon(struct programs *programs, struct program *program, uint64_t id);
void intervals_keep_cause(const struct event *event);

/* Shows those that have not ended in the present window. */
void intervals_write_open(struct programs *programs, struct program *program);

/* A recording from start to end: the loop, the windows' timing, and what parts may ask of it. */
#pragma once

#include "agent/recorder.h"

/* Records until it is time to stop, and returns the exit status. */
int agent_run(struct config *config, GError **error);

const struct config *agent_config(const struct agent *agent);
/* NULL while the parts are prepared. */
struct recorder *agent_recorder(struct agent *agent);
/* The state of a part, by its PART_ constant, or NULL if it is not running. */
void *agent_part(struct agent *agent, int part);
struct worker *agent_worker(struct agent *agent);
/* Random, and the same in all windows of this recording. */
uint64_t agent_run_id(const struct agent *agent);
/* On the monotonic clock. */
int64_t agent_start_time(const struct agent *agent);

/* What cprof has cost and lost so far. */
struct ledger *agent_ledger(struct agent *agent);

/* The rest is for the loop's thread, and not for hooks that run inside a drain. */

enum pause_reason {
    PAUSE_EVERYTHING = 1,
    PAUSE_SAMPLING = 2,
    PAUSE_BACKLOG = 4, /* the worker cannot keep up */
};

void agent_set_paused(struct agent *agent, enum pause_reason reason, bool paused);
/* The reasons in force. */
unsigned agent_paused(const struct agent *agent);
/* Samples `factor` times less often, and weighs each sample that much more. */
void agent_set_slowdown(struct agent *agent, int factor);
int agent_slowdown(const struct agent *agent);
/* Closes the window and goes on with these. When it fails, the old ones stay. */
bool agent_reconfigure(struct agent *agent, int64_t frequency, uint32_t features, GError **error);

/* Closes the window now, to free its memory. A ring keeps it. */
void agent_turn_window(struct agent *agent);

/* These two only leave a request, so any hook on the loop's thread may call them. */
void agent_flush(struct agent *agent);
void agent_stop(struct agent *agent);

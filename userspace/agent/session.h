/* The agent's inside: when windows open and close, and whether and how fast it samples. */
#pragma once

#include "agent/agent.h"
#include "agent/cost.h"
#include "agent/flight_ring.h"
#include "agent/ledger.h"
#include "agent/targets.h"

struct agent {
    struct config *config;
    uint64_t run;
    struct command command;
    struct targets targets;
    struct parts parts;
    struct worker *worker;
    struct recorder *recorder;
    struct cost cost;
    struct ledger ledger;
    struct flight_ring ring; /* belongs to the worker */

    int64_t start; /* monotonic, as the next two */
    int64_t window_end;
    int64_t paused_since;
    unsigned paused;
    int slowdown;
    int backlog; /* windows that the worker has yet to finish; atomic */
    bool flush_requested;
    bool stopping;
};

/* Opens the first window, starts the parts, and begins to sample. */
bool session_start(struct agent *agent, GError **error);
/* Drains, and closes the windows that are due. Returns when it must be called again at the latest.
 */
int64_t session_advance(struct agent *agent);
/* Hands the last window to the worker. */
void session_end(struct agent *agent);

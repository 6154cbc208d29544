/* What cprof used and what it lost, as tallies of each window. */
#pragma once

#include "agent/recorder.h"

#define LOSS_OF_SAMPLES "samples lost to a full buffer"

/* The totals as they stood at the last window. */
struct cost {
    int64_t counts[COUNT_KINDS];
    int64_t changes_lost;
    int64_t rule_reader_cpu;
    int64_t agent_cpu; /* these two belong to the worker */
    int64_t name_reader_cpu;
};

void cost_tally(struct cost *cost, struct recorder *recorder);
/* Adds what the worker has used since, up to this window's naming. */
void cost_tally_on_worker(struct cost *cost, struct recorder *recorder, struct profile *window);

/* The bytes that the agent's process holds now, without page cache and without BPF maps. */
int64_t cost_agent_memory(void);

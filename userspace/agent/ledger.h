/* What cprof has used and lost, as the worker writes it down for the loop's thread to read. */
#pragma once

#include <jansson.h>

#include "agent/recorder.h"

struct storage {
    int64_t bytes;
    int64_t windows_stored;
    int64_t windows_failed;
    int64_t windows_removed;
};

/* All zeros is an empty one. */
struct ledger {
    GMutex lock;
    struct profile *losses; /* only its tallies */
    int64_t windows;
    struct storage storage;
    struct binary_reader_cost name_reader;
    bool is_measuring;
    struct binary_reader_cost probe_reader;
};

void ledger_clear(struct ledger *ledger);

/* For the worker. */
void ledger_add_window(struct ledger *ledger, const struct profile *window);
void ledger_set_storage(struct ledger *ledger, struct storage storage);
/* From any thread: what the reader that finds probes has used since the last call, and its pid. */
void ledger_add_probe_reader(struct ledger *ledger, int64_t cpu, int parser);

enum usage_part {
    USAGE_AGENT,
    USAGE_KERNEL,
    USAGE_RULES,
    USAGE_NAMES,
    USAGE_PROBES,
    USAGE_PARTS
};

struct usage {
    int64_t cpu[USAGE_PARTS];    /* nanoseconds since the start */
    int64_t memory[USAGE_PARTS]; /* bytes now, without page cache */
    int64_t all_cpu;
    int64_t all_memory;
};

/* The CPU for reading names is as of the call before, since only the worker can ask for it. */
struct usage ledger_measure(struct agent *agent);
/* Sets "windows", "data_bytes" and "losses". */
void ledger_describe(struct ledger *ledger, json_t *status);

/* The parts that are running. */
#pragma once

#include "agent/part.h"

/* X(name) stands for `const struct part name_part`, in agent/name.c. */
/* clang-format off */
#define PARTS(X) \
    X(description) X(identities) X(runtimes) X(waits) X(markers) X(allocations) X(prober) \
    X(calls) X(memory) X(power) X(jank) X(debug_fetcher) X(status_line) X(summary) X(metrics) \
    X(control) X(output) X(uploads) X(budget)
/* clang-format on */

enum {
#define X(name) PART_##name,
    PARTS(X)
#undef X
    PART_COUNT,
};

#define X(name) extern const struct part name##_part;
PARTS(X)
#undef X

extern const struct part *const part_table[PART_COUNT];

struct parts {
    void *states[PART_COUNT]; /* NULL for one that is not running */
    bool started[PART_COUNT];
    uint32_t features; /* when they were last prepared */
};

/* Prepares the parts that are wanted and not yet running, and clears those no longer wanted. */
bool parts_prepare(struct parts *parts, struct agent *agent, const struct config *config,
                   GError **error);
bool parts_start(struct parts *parts, struct agent *agent, GError **error);
/* Logs each failure, and returns whether there was none. */
bool parts_finish(struct parts *parts);
void parts_clear(struct parts *parts);

/* Calls one hook of every started part that has it. */
#define PARTS_CALL(parts, hook, ...)                                                               \
    for (int part = 0; part < PART_COUNT; part++) {                                                \
        if (part_table[part]->hook && (parts)->started[part])                                      \
            part_table[part]->hook((parts)->states[part], __VA_ARGS__);                            \
    }

/* The one way to weigh stacks, so that every format and view gives the same totals. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

enum measure {
    MEASURE_CPU,
    MEASURE_WALL,  /* CPU and waits */
    MEASURE_ALLOC, /* bytes allocated */
    MEASURE_LIVE,  /* bytes allocated and not freed by the end */
    MEASURES,
};

/* By the name that --measure takes. The error lists the names. */
bool measure_parse(const char *name, enum measure *measure, GError **error);

/* Counts weights in whole units, and carries each remainder over so that the total stays right. */
struct rounder {
    int64_t unit;
    int64_t carry;
};

static inline struct rounder rounder_new(int64_t unit)
{
    return (struct rounder){.unit = MAX(unit, 1), .carry = unit / 2};
}

static inline int64_t rounder_count(struct rounder *rounder, int64_t weight)
{
    if (weight == rounder->unit)
        return 1;
    int64_t sum = rounder->carry + weight;
    rounder->carry = sum % rounder->unit;
    return sum / rounder->unit;
}

struct weighted_stack {
    uint32_t thread;
    uint32_t stack;
    uint32_t tags;
    /* key ends */
    int64_t amount; /* nanoseconds or bytes */
    int64_t count;  /* samples for CPU, microseconds for wall, else bytes */
};

/* One struct weighted_stack for each thread, stack and set of tags that has any weight. */
struct weighted_stacks {
    struct table rows;
};

struct weighted_stacks *weighted_stacks_new(const struct profile *profile, enum measure measure);
void weighted_stacks_free(struct weighted_stacks *stacks);
DEFINE_AUTO(weighted_stacks)

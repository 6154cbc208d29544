/* The one way to weigh stacks, so that every format and view gives the same totals. */
#pragma once

#include "base/units.h"
#include "profile/profile.h"

enum measure {
    MEASURE_CPU,
    MEASURE_WALL,  /* CPU and waits */
    MEASURE_ALLOC, /* bytes allocated */
    MEASURE_LIVE,  /* bytes allocated and not freed by the end */
    MEASURES,
};

/* As --measure takes them, ending in NULL. */
extern const char *const measure_choices[];

static inline bool measure_is_time(enum measure measure)
{
    return measure == MEASURE_CPU || measure == MEASURE_WALL;
}

/* "1.5 s" or "1.5 MiB" */
struct units_text measure_text(enum measure measure, int64_t amount);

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

#define WEIGHTED_STACK_KEY (offsetof(struct weighted_stack, tags) + sizeof(uint32_t))

/* One struct weighted_stack for each thread, stack and set of tags that has any weight. */
struct weighted_stacks {
    struct table rows;
    int64_t events; /* how many were weighed */
};

struct weighted_stacks *weighted_stacks_new(const struct profile *profile, enum measure measure);

/* What a reader tells apart. The less, the fewer rows, each with one thread that stands for all. */
enum weighing_detail {
    DETAIL_THREADS_AND_TAGS,
    DETAIL_PROCESSES_AND_TAGS,
    DETAIL_PROCESSES,
    DETAIL_STACKS,
};

struct weighted_stacks *weighted_stacks_in_detail(const struct profile *profile,
                                                  enum measure measure,
                                                  enum weighing_detail detail);
void weighted_stacks_free(struct weighted_stacks *stacks);
DEFINE_AUTO(weighted_stacks)

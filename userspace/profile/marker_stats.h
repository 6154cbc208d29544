/* How often each kind of marker occurred and how long it took. */
#pragma once

#include "profile/profile.h"

struct marker_stat {
    const char *name;
    int64_t count;
    /* Of those that have a start and an end. Percentiles are at most 1% too high. */
    int64_t timed;
    int64_t total;
    int64_t p50;
    int64_t p90;
    int64_t p99;
    int64_t max;
};

struct marker_stats;

/*
 * With `keys`, markers are told apart by those fields, or else facets, whose values follow the
 * name. They end in NULL, are borrowed, and may be NULL.
 */
struct marker_stats *marker_stats_new(const char *const *keys);
void marker_stats_free(struct marker_stats *stats);
DEFINE_AUTO(marker_stats)

/* Give it windows oldest first: a marker that spans several counts once. */
void marker_stats_add(struct marker_stats *stats, const struct profile *window);
/* Of struct marker_stat, the longest total first. The names last as long as `stats`. */
GArray *marker_stats_list(const struct marker_stats *stats);

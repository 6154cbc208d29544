/* Giving up the times of events, to hold a long span in little memory. */
#pragma once

#include "profile/measure.h"

/*
 * Leaves one sample, wait and allocation for each thread, stack and set of tags, with the weight of
 * all. For MEASURE_LIVE, allocations stay as they are. Readings go.
 */
void profile_sum(struct profile *profile, enum measure measure);

static inline size_t profile_count_events(const struct profile *profile)
{
    return (size_t)profile->samples.count + profile->waits.count + profile->allocations.count;
}

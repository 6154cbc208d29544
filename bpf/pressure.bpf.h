/* Sampling less often the more a CPU has sent, which bounds the cost at any rate of events. */
#pragma once

#include "bpf/shared.bpf.h"

#define PRESSURE_SLICE (SECOND / 10)
#define PRESSURE_SHIFT_MAX 20

struct pressure {
    __u64 since;
    __u32 sent;
    __u32 shift;
};

/* What one sample stands for now. It doubles as soon as a slice's `budget` is used up. */
static __always_inline __u64 pressure_interval(struct pressure *pressure, __u64 interval,
                                               __u32 budget, __u64 now)
{
    __u64 slices = (now - pressure->since) / PRESSURE_SLICE;
    if (pressure->sent >= budget) {
        pressure->shift += pressure->shift < PRESSURE_SHIFT_MAX;
    } else if (!slices) {
        return interval << pressure->shift;
    } else if (pressure->sent < budget / 3 * slices) {
        pressure->shift = slices < pressure->shift ? pressure->shift - slices : 0;
    }
    pressure->since = now;
    pressure->sent = 0;
    return interval << pressure->shift;
}

/* --ring: the latest short windows, kept in memory until someone asks for them. */
#pragma once

#include "profile/profile.h"

/* All zeros is an empty one. */
struct flight_ring {
    GQueue windows;
    size_t memory;
    uint32_t flushes;
    bool has_warned;
};

/* Takes over the window, and drops those that lie wholly before the span or do not fit. */
void flight_ring_add(struct flight_ring *ring, struct profile *window, int64_t span,
                     size_t memory_max);
/* Empties the ring, which must hold a window, into one. */
struct profile *flight_ring_take(struct flight_ring *ring);
void flight_ring_clear(struct flight_ring *ring);

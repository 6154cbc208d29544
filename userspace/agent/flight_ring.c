#include "agent/flight_ring.h"

#include "base/log.h"
#include "base/units.h"
#include "profile/merge.h"

static struct profile *pop(struct flight_ring *ring)
{
    struct profile *oldest = g_queue_pop_head(&ring->windows);
    ring->memory -= profile_memory(oldest);
    return oldest;
}

void flight_ring_add(struct flight_ring *ring, struct profile *window, int64_t span,
                     size_t memory_max)
{
    g_queue_push_tail(&ring->windows, window);
    ring->memory += profile_memory(window);
    while (ring->windows.length > 1) {
        const struct profile *oldest = g_queue_peek_head(&ring->windows);
        bool is_in_span = oldest->end > window->end - span;
        if (is_in_span && ring->memory <= memory_max)
            break;
        if (is_in_span && !ring->has_warned)
            log_warning("--ring is full at %s, and holds only the last %s",
                        units_size((int64_t)memory_max).text,
                        units_duration(window->end - oldest->end).text);
        ring->has_warned |= is_in_span;
        profile_free(pop(ring));
    }
}

struct profile *flight_ring_take(struct flight_ring *ring)
{
    struct profile *all = pop(ring);
    while (ring->windows.length) {
        AUTO(profile) next = pop(ring);
        profile_merge(all, next);
    }
    all->sequence = ring->flushes++;
    return all;
}

void flight_ring_clear(struct flight_ring *ring)
{
    while (ring->windows.length)
        profile_free(pop(ring));
}

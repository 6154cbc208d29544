/*
 * One CPU's BPF ring. libbpf's reader hands over records ring by ring and frees each at once; this
 * one lets them be merged by time and used in place.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "bpf/records.h"

struct ring {
    int fd;
    size_t size;
    uint64_t *consumed; /* shared with the kernel, as is `produced` */
    const uint64_t *produced;
    const uint8_t *data; /* mapped twice in a row, so that no record wraps */
    uint64_t position;
    uint64_t next_position;
};

bool ring_open(struct ring *ring, size_t size, GError **error);
void ring_close(struct ring *ring);

/* The oldest record not yet passed, or NULL. It stays valid until ring_release. */
const struct record *ring_peek(struct ring *ring);

static inline void ring_pass(struct ring *ring)
{
    ring->position = ring->next_position;
}

/* Gives the space of all passed records back to the kernel. */
void ring_release(struct ring *ring);
size_t ring_used(const struct ring *ring);

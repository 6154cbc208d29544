/* Stepping through a table that a target wrote. Past its end, every byte is zero. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct bytes {
    const uint8_t *next;
    const uint8_t *end;
};

static inline bool bytes_left(const struct bytes *bytes)
{
    return bytes->next < bytes->end;
}

static inline uint8_t bytes_next(struct bytes *bytes)
{
    return bytes_left(bytes) ? *bytes->next++ : 0;
}

/* Groups of `bits`, lowest first. The bit above each says that another follows. */
static inline uint64_t bytes_varint(struct bytes *bytes, int bits)
{
    uint64_t value = 0;
    for (int shift = 0, more = 1; more && shift < 64; shift += bits) {
        uint64_t byte = bytes_next(bytes);
        value |= byte % (1U << bits) << shift;
        more = (int)(byte >> bits & 1);
    }
    return value;
}

static inline int64_t unzigzag(uint64_t code)
{
    return (int64_t)(code >> 1 ^ -(code & 1));
}

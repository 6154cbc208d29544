/* A profile as one flat MessagePack map of columns. See docs/window-format.md. */
#pragma once

#include <msgpack.h>

#include "base/error.h"
#include "profile/profile.h"

/* The most that a stored profile may take, decompressed and again as rows in memory. */
#define WINDOW_MAX_BYTES (INT64_C(1) << 30)

/* Returns the offsets at which the kind of data changes, where a compressor should start afresh. */
GArray *columns_pack(const struct profile *profile, msgpack_sbuffer *out);
/* Trusts nothing. */
struct profile *columns_unpack(const char *bytes, size_t size, GError **error);

/* Small numbers of either sign as small unsigned ones. */
static inline uint64_t columns_zigzag(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

static inline uint64_t columns_unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

/* The places in a file where a probe can go. */
#pragma once

#include "binary/binary.h"

struct probe_point {
    const char *name;     /* "provider:name" of a static probe, or the function's as it was asked */
    const char *operands; /* of a static probe, as its note spells them; NULL for a function */
    uint64_t offset;
    uint64_t semaphore_offset;  /* or 0 */
    int64_t semaphore_distance; /* in memory, from the probe */
};

struct probe_points {
    const char *interpreter; /* the dynamic linker that a program names, or "" */
    GArray *points;
    GVariant *answer; /* holds the text */
};

/*
 * Every static probe, and the entries of the functions named, by symbol or readable name. NULL if
 * the file cannot be read now. One that is no ELF file for this processor has no points.
 */
struct probe_points *binary_find_probes(struct binary_reader *reader, struct binary *binary,
                                        const char *const *functions);
void probe_points_free(struct probe_points *points);
DEFINE_AUTO(probe_points)

/* The parser's side. A GVariant is safe to read whatever its bytes are. */
#define PROBES_ANSWER_TYPE "(sa(smsttx))"
#define PROBE_POINTS_MAX 4096

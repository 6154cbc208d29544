/* The two files in which a JIT names its code. Each parser returns how many bytes it has used up.
 */
#pragma once

#include "runtime/jit/code_map.h"

/*
 * Lines of "START SIZE NAME". They have no times, so code that replaces other code is trusted only
 * from `written` on, by when the whole text had been written.
 */
size_t perf_map_parse(struct code_map *map, char *text, size_t size, int64_t written);

struct jitdump {
    bool has_header;
    bool has_clock;     /* its times are the monotonic clock's */
    uint64_t to_skip;   /* the rest of a record that is not needed */
    GBytes *next_lines; /* the record that describes the next code, or NULL */
};

/* Stops at the first record that is later than `until`, and then sets `is_early`. */
size_t jitdump_parse(struct jitdump *dump, struct code_map *map, const uint8_t *bytes, size_t size,
                     int64_t until, int64_t written, bool *is_early);

/* Binary search in anything that can be indexed. */
#pragma once

#include <stdint.h>

/* The first `index` below `count` for which `is_past` holds, or `count`. It must hold from there
 * on. */
#define FIRST_WHERE(index, count, is_past)                                                         \
    ({                                                                                             \
        uint64_t low_ = 0;                                                                         \
        for (uint64_t high_ = (count); low_ < high_;) {                                            \
            uint64_t index = low_ + (high_ - low_) / 2;                                            \
            if (is_past)                                                                           \
                high_ = (index);                                                                   \
            else                                                                                   \
                low_ = (index) + 1;                                                                \
        }                                                                                          \
        low_;                                                                                      \
    })

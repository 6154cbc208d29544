/* What the kernel side and user space agree on about allocations. */
#pragma once

#include <linux/types.h>

/* An allocator's function, by where its arguments are. It is the cookie of its uprobe. */
enum allocator_call {
    ALLOCATOR_NONE,
    ALLOCATOR_FREE,
    ALLOCATOR_NEW, /* may throw, so it gets no return probe, and its blocks are not followed */
    ALLOCATOR_MALLOC,
    ALLOCATOR_CALLOC,
    ALLOCATOR_REALLOC,
    ALLOCATOR_MEMALIGN,
    ALLOCATOR_POSIX_MEMALIGN,
};

struct block_key {
    __u64 image;
    __u64 address;
};

struct allocation_payload {
    __u64 address; /* 0 for a block that is not followed */
    __s64 bytes;   /* that it stands for; negative for a free */
};

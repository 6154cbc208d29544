/* Reading on in a perf map or jitdump. Like any file of a target, it may hang or be no file at all.
 */
#pragma once

#include "binary/binary.h"

#define JIT_LOG_PIECE (1 << 20)

struct jit_log_head {
    uint64_t inode;
    uint64_t size;
    int64_t modified; /* Unix nanoseconds */
    int64_t owner;
};

/* `log` has a root and a path, and no descriptor. NULL if the file cannot be read. */
GBytes *binary_read_jit_log(struct binary_reader *reader, struct binary *log, uint64_t offset,
                            struct jit_log_head *head);

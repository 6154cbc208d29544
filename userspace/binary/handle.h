/* The inside of a `struct binary`, for this folder alone. */
#pragma once

#include "binary/binary.h"

struct binary {
    gatomicrefcount references;
    uint64_t id; /* never used twice, unlike its address */
    bool is_vdso;
    int fd;
    int root_fd;
    char *path;
    unsigned fatal_kinds; /* a bit for each kind of request that crashes a reader; atomic */
};

/* Text that is the same for every handle on one file. It never waits for the file system. */
char *binary_identity(const struct binary *binary);

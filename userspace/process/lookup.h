/* Finding a file by its path, under a root that is not ours and on a file system that may hang. */
#pragma once

#include <stdint.h>

/* An O_PATH descriptor or -1. A `device` that makes it wait is left alone for a while. */
int lookup_in_root(int root_fd, const char *path, uint64_t device);

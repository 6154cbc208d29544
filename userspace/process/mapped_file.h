/* Finds the very file that a mapping was made from, whatever has become of its path. */
#pragma once

#include "process/address_space.h"

/*
 * Returns an O_PATH descriptor or -1, and never waits long for a file system. A `*root_fd` of -1
 * becomes the root that the file was found under.
 */
int mapped_file_find(uint32_t tid, uint32_t parent_pid, const struct mapping *mapping,
                     int *root_fd);

/* Leaves the parser able to compute, and to use the descriptors that it has or is sent. */
#pragma once

#include "base/error.h"

bool sandbox_enter(GError **error);

/*
 * For libraries that open files by themselves: `open_file` answers in the kernel's place, with a
 * descriptor or -1. With NULL, as at the start, there is no such file.
 */
void sandbox_redirect_open(int (*open_file)(const char *path, void *context), void *context);

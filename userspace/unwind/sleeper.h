/* A whole record for a thread that is waiting now, made by reading its memory from outside. */
#pragma once

#include "bpf/waits.h"

/* Its walk is left to the unwinder. NULL if the process has paused its own recording. */
struct record *sleeper_read(const struct sleeper *sleeper, enum unwind_mode mode);

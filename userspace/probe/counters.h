/* A program's counters. Of the changes within one millisecond, only the last level is kept. */
#pragma once

#include "probe/program.h"

void counters_take(struct programs *programs, struct program *program,
                   const struct probe_message *message, int64_t time);
/* Gives every counter a reading in this window, even one that has not changed. */
void counters_close_window(struct programs *programs, struct program *program);

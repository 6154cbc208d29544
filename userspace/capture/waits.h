/* The programs that follow threads on and off the CPUs. */
#pragma once

#include "bpf/waits.h"
#include "capture/capture.h"

struct wait_programs;

struct wait_programs *wait_programs_new(struct capture *capture, bool wants_waits,
                                        bool wants_markers, GError **error);
void wait_programs_free(struct wait_programs *programs);
DEFINE_AUTO(wait_programs)

/* With a period of 0, time counts for nothing until there is one again. */
void wait_programs_set_period(struct wait_programs *programs, int64_t period, int64_t now);
/* A struct sleeper for each wait that is going on. What lies before `until` is then reported. */
GArray *wait_programs_take_sleepers(struct wait_programs *programs, int64_t until);
/* A struct record for each thread that is off the CPU. */
GArray *wait_programs_list_waiting(struct wait_programs *programs);

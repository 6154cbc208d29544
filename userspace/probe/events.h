/* What each record from a probe does. */
#pragma once

#include "probe/program.h"

void events_take(struct programs *programs, const struct record *record,
                 struct live_thread *thread);
void events_end_thread(struct programs *programs, const struct live_thread *thread);
void events_end_process(struct programs *programs, const struct live_process *process);
void events_close_window(struct programs *programs);

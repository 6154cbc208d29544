/* A thread's labels, tags, long names and present task, at the moment of a record. */
#pragma once

#include "probe/program.h"
#include "unwind/annotations.h"

void labels_annotate(struct programs *programs, const struct record *record,
                     struct live_thread *thread, struct annotations *annotations);
/* Only the long names. */
void labels_take_names(const struct record *record, struct live_thread *thread);

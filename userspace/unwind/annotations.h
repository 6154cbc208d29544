/* What is known of a thread at the moment of a record, beyond its machine stack. */
#pragma once

#include "unwind/stack_builder.h"

struct annotations {
    struct inserted_frame inserted[INSERTED_FRAMES_MAX]; /* outermost first */
    uint32_t inserted_count;
    uint32_t tags;
    uint32_t delay; /* as in struct sample */
    uint64_t task;  /* the id of the task or interval of paired probes that is running, or 0 */
    int64_t task_start;
};

/* Keeps them in the order of the stack. Of two at one address, the later is the inner. */
static inline void annotations_insert(struct annotations *annotations, uint64_t sp, uint32_t frame)
{
    if (annotations->inserted_count == INSERTED_FRAMES_MAX)
        return;
    uint32_t at = annotations->inserted_count++;
    for (; at > 0 && annotations->inserted[at - 1].sp < sp; at--)
        annotations->inserted[at] = annotations->inserted[at - 1];
    annotations->inserted[at] = (struct inserted_frame){sp, frame};
}

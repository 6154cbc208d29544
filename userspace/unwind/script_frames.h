/* The frames that language runtimes add to a stack, as frames of the model. */
#pragma once

#include "capture/record.h"
#include "profile/profile.h"
#include "runtime/runtimes.h"

struct script_frames {
    struct runtime_stack stack; /* what is left in its `added` goes from the innermost frame out */
    uint32_t passed;            /* the last native frame that was given out, plus one */
    uint8_t states[USER_FRAMES_MAX];
    struct script_frame room[SCRIPT_FRAMES_MAX];
};

static inline struct attachments record_attachments(const struct record *record)
{
    const uint8_t *start = record_attached(record);
    return (struct attachments){start, start + record->attached_size};
}

/* Asks the runtimes about a stack whose `states` are filled in. `runtimes` may be NULL. */
void script_frames_find(struct script_frames *scripts, struct runtimes *runtimes,
                        const struct live_process *process, struct runtime_stack stack);
/*
 * Gives in turn, outermost first, the frames that stand at a native one; NONE is that frame itself.
 * Ask about each native frame from the outermost on.
 */
bool script_frames_next(struct script_frames *scripts, struct profile *profile, uint32_t native,
                        uint32_t *frame);

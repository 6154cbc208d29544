/* Replacing frames after stacks were built from them, as when an address gets its names. */
#pragma once

#include "profile/profile.h"

/*
 * Appends to `frames` the struct frame rows that stand for the old one, outermost first. If it
 * appends none, the frame stays. It may add to any table but frames and stacks.
 */
typedef void frame_expander(void *context, uint32_t id, const struct frame *frame, GArray *frames);

/* Renumbers frames and stacks, and updates all that refers to them. */
void profile_expand_frames(struct profile *profile, frame_expander *expand, void *context);

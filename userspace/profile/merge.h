/* Adding one profile to another. */
#pragma once

#include "profile/schema.h"

/*
 * Adds all of `from` to `into`, which may be new. The time span grows to hold both, the shorter
 * period wins, processes and threads take their latest name and end, and an open marker is joined
 * with its continuation.
 */
void profile_merge(struct profile *into, const struct profile *from);

/* Adds only the events, what they refer to, and the facts and tallies: no other name or stack. */
void profile_merge_events(struct profile *into, const struct profile *from);

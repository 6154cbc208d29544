/* Adding one profile to another. */
#pragma once

#include "profile/profile.h"

/*
 * Adds all of `from` to `into`, which may be new. The time span grows to hold both, the shorter
 * period wins, and processes and threads take their latest name and end.
 */
void profile_merge(struct profile *into, const struct profile *from);

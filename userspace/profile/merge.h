/* Adding one profile to another. */
#pragma once

#include "profile/schema.h"

/*
 * Adds all of `from` to `into`, which may be new. The time span grows to hold both, the shorter
 * period wins, processes and threads take their latest name and end, and an open marker is joined
 * with its continuation.
 */
void profile_merge(struct profile *into, const struct profile *from);

/* Asked of each sample, wait, allocation, marker, reading and pause, as a row of `from`. */
typedef bool (*profile_keep)(void *context, enum table_id table, const void *row);

/* Adds only the events that are kept, what they refer to, and the facts and tallies. */
void profile_merge_where(struct profile *into, const struct profile *from, profile_keep keep,
                         void *context);

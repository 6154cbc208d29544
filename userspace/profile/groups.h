/* The rows of a list of events, split into groups that are each in time order. */
#pragma once

#include "base/auto.h"
#include "profile/table.h"

struct groups;

struct group {
    const uint32_t *ids;
    size_t count;
};

/*
 * A row begins with its time. Its group is `group_of[reference]`, for the reference at `offset`
 * in the row, and is below `count`. Without `group_of` all rows are in group 0.
 */
struct groups *groups_new(const struct table *events, size_t offset, const uint32_t *group_of,
                          uint32_t count);
void groups_free(struct groups *groups);
DEFINE_AUTO(groups)

struct group groups_get(const struct groups *groups, uint32_t group);

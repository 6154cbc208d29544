#include "profile/groups.h"

#include <glib.h>
#include <stdlib.h>

#include "base/compare.h"

struct groups {
    uint32_t *ids;
    uint32_t *starts;
};

static int compare_times(const void *left, const void *right, void *events)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return COMPARE(*(int64_t *)table_row(events, a), *(int64_t *)table_row(events, b))
               ?: COMPARE(a, b);
}

static void sort_by_time(uint32_t *ids, size_t count, const struct table *events)
{
    for (size_t i = 1; i < count; i++) {
        if (compare_times(&ids[i - 1], &ids[i], (void *)events) > 0) {
            qsort_r(ids, count, sizeof *ids, compare_times, (void *)events);
            return;
        }
    }
}

static uint32_t find_group(const void *row, size_t offset, const uint32_t *group_of)
{
    return group_of ? group_of[*(const uint32_t *)((const char *)row + offset)] : 0;
}

struct groups *groups_new(const struct table *events, size_t offset, const uint32_t *group_of,
                          uint32_t count)
{
    uint32_t *ids = g_new(uint32_t, events->count);
    uint32_t *starts = g_new0(uint32_t, count + 1);
    for (uint32_t id = 1; id < events->count; id++)
        starts[find_group(table_row(events, id), offset, group_of)]++;
    for (uint32_t group = 0; group < count; group++)
        starts[group + 1] += starts[group];
    for (uint32_t id = events->count - 1; id > 0; id--)
        ids[--starts[find_group(table_row(events, id), offset, group_of)]] = id;
    for (uint32_t group = 0; group < count; group++)
        sort_by_time(ids + starts[group], starts[group + 1] - starts[group], events);
    struct groups *groups = g_new(struct groups, 1);
    *groups = (struct groups){ids, starts};
    return groups;
}

void groups_free(struct groups *groups)
{
    g_free(groups->ids);
    g_free(groups->starts);
    g_free(groups);
}

struct group groups_get(const struct groups *groups, uint32_t group)
{
    uint32_t start = groups->starts[group];
    return (struct group){groups->ids + start, groups->starts[group + 1] - start};
}

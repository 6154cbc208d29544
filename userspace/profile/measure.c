#include "profile/measure.h"

#include "base/clock.h"
#include "profile/groups.h"

const char *const measure_choices[] = {"cpu", "wall", "alloc", "live", NULL};

struct units_text measure_text(enum measure measure, int64_t amount)
{
    if (!amount)
        return units_count(0);
    return measure_is_time(measure) ? units_duration(amount) : units_size(amount);
}

static void add(struct table *rows, struct weighted_stack more)
{
    struct weighted_stack key = {.thread = more.thread, .stack = more.stack, .tags = more.tags};
    struct weighted_stack *row = table_intern_row(rows, &key);
    row->amount += more.amount;
    row->count += more.count;
}

static void add_samples(struct table *rows, const struct table *samples, int64_t unit)
{
    struct rounder rounder = rounder_new(unit);
    TABLE_FOREACH (const struct sample, sample, samples) {
        add(rows, (struct weighted_stack){sample->thread, sample->stack, sample->tags,
                                          sample->weight, rounder_count(&rounder, sample->weight)});
    }
}

static void add_allocation(struct table *rows, const struct allocation *event)
{
    if (event->bytes > 0)
        add(rows, (struct weighted_stack){event->thread, event->stack, event->tags, event->bytes,
                                          event->bytes});
}

struct block {
    uint64_t address;
    uint32_t process;
    /* key ends */
    uint32_t last_event;
};

/* A block is live if the last event at its address allocated it. */
static void add_live(struct table *rows, const struct profile *profile)
{
    const struct allocation *events = profile_allocations(profile);
    AUTO(groups) order = groups_new(&profile->allocations, 0, NULL, 1);
    struct table blocks;
    table_init(&blocks, sizeof(struct block), KEY_BEFORE(block, last_event));
    struct group all = groups_get(order, 0);
    for (size_t i = 0; i < all.count; i++) {
        const struct allocation *event = &events[all.ids[i]];
        struct block key = {event->address, profile_threads(profile)[event->thread].process};
        struct block *block = table_intern_row(&blocks, &key);
        block->last_event = all.ids[i];
    }
    TABLE_FOREACH (const struct block, block, &blocks)
        add_allocation(rows, &events[block->last_event]);
    table_clear(&blocks);
}

struct weighted_stacks *weighted_stacks_new(const struct profile *profile, enum measure measure)
{
    struct weighted_stacks *stacks = g_new0(struct weighted_stacks, 1);
    struct table *rows = &stacks->rows;
    table_init(rows, sizeof(struct weighted_stack), WEIGHTED_STACK_KEY);
    if (measure == MEASURE_CPU) {
        add_samples(rows, &profile->samples, profile->period);
    } else if (measure == MEASURE_WALL) {
        add_samples(rows, &profile->samples, MICROSECOND);
        add_samples(rows, &profile->waits, MICROSECOND);
    } else if (measure == MEASURE_ALLOC) {
        TABLE_FOREACH (const struct allocation, event, &profile->allocations)
            add_allocation(rows, event);
    } else {
        add_live(rows, profile);
    }
    stacks->events = (measure_is_time(measure) ? profile->samples : profile->allocations).count - 1;
    stacks->events += measure == MEASURE_WALL ? profile->waits.count - 1 : 0;
    return stacks;
}

void weighted_stacks_free(struct weighted_stacks *stacks)
{
    table_clear(&stacks->rows);
    g_free(stacks);
}

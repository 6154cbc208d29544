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

struct scales {
    struct table *rows;
    enum weighing_detail detail;
    const uint32_t *stand_ins; /* by thread */
    uint32_t *last_rows;       /* by stack: it spares most of the hashing */
};

static inline void add(struct scales *scales, struct weighted_stack more)
{
    struct weighted_stack key = {scales->stand_ins[more.thread], more.stack,
                                 scales->detail <= DETAIL_PROCESSES_AND_TAGS ? more.tags : NONE};
    uint32_t *id = &scales->last_rows[more.stack];
    struct weighted_stack *row = table_row(scales->rows, *id);
    if (*id == NONE || row->thread != key.thread || row->tags != key.tags) {
        *id = (*id == NONE ? table_append : table_intern)(scales->rows, &key);
        row = table_row(scales->rows, *id);
    }
    row->amount += more.amount;
    row->count += more.count;
}

static void add_samples(struct scales *scales, const struct table *samples, int64_t unit)
{
    struct rounder rounder = rounder_new(unit);
    TABLE_FOREACH (const struct sample, sample, samples) {
        add(scales,
            (struct weighted_stack){sample->thread, sample->stack, sample->tags, sample->weight,
                                    rounder_count(&rounder, sample->weight)});
    }
}

static void add_allocation(struct scales *scales, const struct allocation *event)
{
    if (event->bytes > 0)
        add(scales, (struct weighted_stack){event->thread, event->stack, event->tags, event->bytes,
                                            event->bytes});
}

struct block {
    uint64_t address;
    uint32_t process;
    /* key ends */
    uint32_t last_event;
};

/* A block is live if the last event at its address allocated it. Without one it is not followed. */
static void add_live(struct scales *scales, const struct profile *profile)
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
        add_allocation(scales, &events[block->address ? block->last_event : NONE]);
    table_clear(&blocks);
}

static uint32_t *choose_stand_ins(const struct profile *profile, enum weighing_detail detail)
{
    uint32_t *stand_ins = g_new0(uint32_t, profile->threads.count);
    g_autofree uint32_t *first_threads = g_new0(uint32_t, profile->processes.count);
    for (uint32_t id = 1; id < profile->threads.count && detail != DETAIL_STACKS; id++) {
        uint32_t *first = &first_threads[profile_threads(profile)[id].process];
        stand_ins[id] = *first = *first != NONE && detail != DETAIL_THREADS_AND_TAGS ? *first : id;
    }
    return stand_ins;
}

struct weighted_stacks *weighted_stacks_new(const struct profile *profile, enum measure measure)
{
    return weighted_stacks_in_detail(profile, measure, DETAIL_THREADS_AND_TAGS);
}

struct weighted_stacks *weighted_stacks_in_detail(const struct profile *profile,
                                                  enum measure measure, enum weighing_detail detail)
{
    struct weighted_stacks *stacks = g_new0(struct weighted_stacks, 1);
    g_autofree uint32_t *stand_ins = choose_stand_ins(profile, detail);
    g_autofree uint32_t *last_rows = g_new0(uint32_t, profile->stacks.count);
    struct scales scales = {&stacks->rows, detail, stand_ins, last_rows};
    table_init(&stacks->rows, sizeof(struct weighted_stack), WEIGHTED_STACK_KEY);
    if (measure == MEASURE_CPU) {
        add_samples(&scales, &profile->samples, profile->period);
    } else if (measure == MEASURE_WALL) {
        add_samples(&scales, &profile->samples, MICROSECOND);
        add_samples(&scales, &profile->waits, MICROSECOND);
    } else if (measure == MEASURE_ALLOC) {
        TABLE_FOREACH (const struct allocation, event, &profile->allocations)
            add_allocation(&scales, event);
    } else {
        add_live(&scales, profile);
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

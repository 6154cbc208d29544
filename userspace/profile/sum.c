#include "profile/sum.h"

static void sum_samples(struct table *samples)
{
    struct table sums;
    table_init(&sums, sizeof(struct weighted_stack), WEIGHTED_STACK_KEY);
    struct sample *rows = samples->rows;
    TABLE_FOREACH (const struct sample, sample, samples) {
        uint32_t next = sums.count;
        uint32_t id = table_intern(
            &sums, &(struct weighted_stack){sample->thread, sample->stack, sample->tags});
        if (id == next)
            rows[id] = *sample;
        else
            rows[id].weight += sample->weight;
    }
    table_truncate(samples, sums.count);
    table_clear(&sums);
}

static void sum_allocations(struct profile *profile)
{
    AUTO(weighted_stacks) stacks = weighted_stacks_new(profile, MEASURE_ALLOC);
    table_truncate(&profile->allocations, 1);
    TABLE_FOREACH (const struct weighted_stack, row, &stacks->rows)
        table_append(&profile->allocations,
                     &(struct allocation){profile->start, row->amount, 0, row->thread, row->stack,
                                          row->tags});
}

void profile_sum(struct profile *profile, enum measure measure)
{
    sum_samples(&profile->samples);
    sum_samples(&profile->waits);
    if (measure != MEASURE_LIVE)
        sum_allocations(profile);
    table_truncate(&profile->readings, 1);
}

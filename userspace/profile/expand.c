#include "profile/expand.h"

#include "base/array.h"

static void renumber_stacks(struct profile *profile, const uint32_t *stacks)
{
    TABLE_FOREACH (struct sample, sample, &profile->samples)
        sample->stack = stacks[sample->stack];
    TABLE_FOREACH (struct sample, wait, &profile->waits)
        wait->stack = stacks[wait->stack];
    TABLE_FOREACH (struct allocation, allocation, &profile->allocations)
        allocation->stack = stacks[allocation->stack];
    TABLE_FOREACH (struct marker, marker, &profile->markers)
        marker->stack = stacks[marker->stack];
}

void profile_expand_frames(struct profile *profile, frame_expander *expand, void *context)
{
    struct table old_frames = table_take(&profile->frames);
    /* Old frame i becomes new_ids[ends[i - 1]] up to new_ids[ends[i]]. */
    g_autofree uint32_t *ends = g_new0(uint32_t, old_frames.count);
    g_autoptr(GArray) new_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    for (uint32_t id = 1; id < old_frames.count; id++) {
        g_array_set_size(frames, 0);
        expand(context, id, table_row(&old_frames, id), frames);
        if (!frames->len)
            g_array_append_vals(frames, table_row(&old_frames, id), 1);
        ARRAY_FOREACH (const struct frame, frame, frames) {
            uint32_t new_id = table_intern(&profile->frames, frame);
            g_array_append_val(new_ids, new_id);
        }
        ends[id] = new_ids->len;
    }
    table_clear(&old_frames);

    struct table old_stacks = table_take(&profile->stacks);
    table_truncate(&old_stacks, old_stacks.count); /* frees its index before the new one grows */
    g_autofree uint32_t *stacks = g_new0(uint32_t, old_stacks.count);
    for (uint32_t id = 1; id < old_stacks.count; id++) {
        const struct stack *old = table_row(&old_stacks, id);
        stacks[id] = stacks[old->prefix];
        for (uint32_t i = ends[old->frame - 1]; i < ends[old->frame]; i++)
            stacks[id] =
                profile_push_frame(profile, stacks[id], g_array_index(new_ids, uint32_t, i));
    }
    table_clear(&old_stacks);
    renumber_stacks(profile, stacks);
}

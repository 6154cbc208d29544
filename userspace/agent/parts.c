#include "agent/parts.h"

#include "base/log.h"

const struct part *const part_table[PART_COUNT] = {
#define X(name) &name##_part,
    PARTS(X)
#undef X
};

static void clear_part(struct parts *parts, int index)
{
    if (parts->states[index] && part_table[index]->clear)
        part_table[index]->clear(parts->states[index]);
    g_clear_pointer(&parts->states[index], g_free);
    parts->started[index] = false;
}

bool parts_prepare(struct parts *parts, struct agent *agent, const struct config *config,
                   GError **error)
{
    uint32_t changed = parts->features ^ config->features;
    parts->features = config->features;
    for (int i = 0; i < PART_COUNT; i++) {
        if (part_table[i]->features & changed)
            clear_part(parts, i);
    }
    for (int i = 0; i < PART_COUNT; i++) {
        const struct part *part = part_table[i];
        bool wanted = !part->wanted || part->wanted(config);
        if (wanted == (parts->states[i] != NULL))
            continue;
        if (wanted)
            parts->states[i] = g_malloc0(MAX(part->state_size, 1));
        if (!wanted || (part->prepare && !part->prepare(parts->states[i], agent, error))) {
            clear_part(parts, i);
            if (wanted)
                return false;
        }
    }
    return true;
}

bool parts_start(struct parts *parts, struct agent *agent, GError **error)
{
    for (int i = 0; i < PART_COUNT; i++) {
        if (!parts->states[i] || parts->started[i])
            continue;
        if (part_table[i]->start && !part_table[i]->start(parts->states[i], agent, error)) {
            clear_part(parts, i);
            return false;
        }
        parts->started[i] = true;
    }
    return true;
}

bool parts_finish(struct parts *parts)
{
    bool all_finished = true;
    for (int i = 0; i < PART_COUNT; i++) {
        g_autoptr(GError) error = NULL;
        if (parts->started[i] && part_table[i]->finish &&
            !part_table[i]->finish(parts->states[i], &error)) {
            log_error("%s", error->message);
            all_finished = false;
        }
    }
    return all_finished;
}

void parts_clear(struct parts *parts)
{
    for (int i = PART_COUNT; i-- > 0;)
        clear_part(parts, i);
}

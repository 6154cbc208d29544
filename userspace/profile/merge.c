#include "profile/merge.h"

#include "profile/copier.h"

static void merge(struct profile *into, const struct profile *from, bool events_only)
{
    AUTO(copier) copier = copier_new(into, from);
    for (enum table_id table = TABLE_strings + 1; table < TABLE_COUNT; table++) {
        const struct table *rows = schema_table(from, table);
        if (!rows->key_size && table != TABLE_values) {
            for (uint32_t id = 1; id < rows->count; id++)
                copier_append(copier, table, table_row(rows, id));
        } else if (rows->key_size &&
                   (!events_only || table == TABLE_tallies || table == TABLE_facts)) {
            for (uint32_t id = 1; id < rows->count; id++)
                copier_map(copier, table, id);
        }
    }
    /* Nothing refers to a source; it goes with the name of its file. */
    for (uint32_t id = 1; id < from->sources.count; id++) {
        if (copier_has_mapped(copier, TABLE_strings, profile_sources(from)[id].file))
            copier_map(copier, TABLE_sources, id);
    }
}

void profile_merge(struct profile *into, const struct profile *from)
{
    merge(into, from, false);
}

void profile_merge_events(struct profile *into, const struct profile *from)
{
    merge(into, from, true);
}

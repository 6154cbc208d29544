#include "profile/copier.h"

struct copier {
    struct profile *into;
    const struct profile *from;
    bool from_is_later;
    uint32_t *maps[TABLE_COUNT];
    struct table pending; /* ids of the links of chains that wait for their earlier links */
};

union any_row {
#define X(name, type, key_size) struct type name;
    PROFILE_TABLES(X)
#undef X
};

static int64_t least_known(int64_t a, int64_t b)
{
    return a && b ? MIN(a, b) : a | b;
}

struct copier *copier_new(struct profile *into, const struct profile *from)
{
    struct copier *copier = g_new0(struct copier, 1);
    *copier = (struct copier){.into = into, .from = from, .from_is_later = from->end >= into->end};
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        const struct table *table = schema_table(from, id);
        copier->maps[id] = table->key_size ? g_new0(uint32_t, table->count) : NULL;
    }
    table_init(&copier->pending, sizeof(uint32_t), KEY_NONE);

    if (!into->run && !into->end) {
        into->run = from->run;
        into->sequence = from->sequence;
    } else if (into->run == from->run) {
        into->sequence = MIN(into->sequence, from->sequence);
    }
    into->start = least_known(into->start, from->start);
    into->end = MAX(into->end, from->end);
    into->period = least_known(into->period, from->period);
    return copier;
}

void copier_free(struct copier *copier)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        g_free(copier->maps[id]);
    table_clear(&copier->pending);
    g_free(copier);
}

bool copier_has_mapped(const struct copier *copier, enum table_id table, uint32_t id)
{
    return id == NONE || copier->maps[table][id] != NONE;
}

static inline void translate(struct copier *copier, enum table_id table, void *row)
{
    for (const struct column *column = schema[table].columns; column->name; column++) {
        if (column->kind != COLUMN_REFERENCE && column->kind != COLUMN_CHAIN)
            continue;
        enum table_id target = column->kind == COLUMN_CHAIN ? table : column->target;
        uint32_t *cell = (uint32_t *)((char *)row + column->offset);
        uint32_t known = copier->maps[target][*cell];
        *cell = known != NONE || *cell == NONE ? known : copier_map(copier, target, *cell);
    }
}

static int64_t merged_value(const struct copier *copier, const struct column *column,
                            const void *kept, const union any_row *row)
{
    int64_t old = (int64_t)column_get(column, kept);
    int64_t new = (int64_t)column_get(column, row);
    switch (column->merge) {
    case MERGE_LATEST:
        return !old || (new && copier->from_is_later) ? new : old;
    case MERGE_LEAST:
        return least_known(old, new);
    case MERGE_GREATEST:
        return MAX(old, new);
    case MERGE_TALLY:
        return row->tallies.kind == TALLY_MEMORY ? MAX(old, new) : (int64_t)((uint64_t)old + new);
    }
    return old;
}

static void copy_row(struct copier *copier, enum table_id table, uint32_t id)
{
    struct table *into = schema_table(copier->into, table);
    union any_row row;
    memcpy(&row, table_row(schema_table(copier->from, table), id), into->row_size);
    translate(copier, table, &row);
    uint32_t first_new = into->count;
    uint32_t copy = copier->maps[table][id] = table_intern(into, &row);
    if (copy >= first_new || into->key_size == into->row_size)
        return;
    void *kept = table_row(into, copy);
    for (const struct column *column = schema[table].columns; column->name; column++) {
        if (column->offset >= into->key_size)
            column_set(column, kept, merged_value(copier, column, kept, &row));
    }
}

/* Earliest link first and without recursion, since stacks are deep. */
static void copy_earlier_links(struct copier *copier, enum table_id table, uint32_t id)
{
    const struct column *link = schema[table].columns;
    const struct table *from = schema_table(copier->from, table);
    struct table *pending = &copier->pending;
    uint32_t base = pending->count;
    while (id = column_get(link, table_row(from, id)), !copier_has_mapped(copier, table, id))
        table_append(pending, &id);
    while (pending->count > base)
        copy_row(copier, table, *(uint32_t *)table_row(pending, --pending->count));
}

uint32_t copier_map(struct copier *copier, enum table_id table, uint32_t id)
{
    if (copier_has_mapped(copier, table, id))
        return copier->maps[table][id];
    if (table == TABLE_strings) {
        const struct string_entry *entry = strings_entry(&copier->from->strings, id);
        copier->maps[table][id] =
            strings_intern(&copier->into->strings, entry->text, entry->length);
    } else {
        /* A chain's link is its first column. */
        if (schema[table].columns->kind == COLUMN_CHAIN)
            copy_earlier_links(copier, table, id);
        copy_row(copier, table, id);
    }
    return copier->maps[table][id];
}

static uint32_t append_translated(struct copier *copier, enum table_id table, const void *row)
{
    struct table *into = schema_table(copier->into, table);
    uint32_t id = table_append(into, row);
    translate(copier, table, table_row(into, id));
    return id;
}

static bool has_ended(const struct marker *marker)
{
    return marker->phase != MARKER_OPEN;
}

/* Makes one marker of two that share a pair, in either order, unless the pair was used again. */
static bool join(struct marker *kept, const struct marker *other)
{
    const struct marker *open = has_ended(kept) ? other : kept;
    const struct marker *rest = has_ended(kept) ? kept : other;
    if (has_ended(open) || (has_ended(rest) && rest->end < open->start))
        return false;
    struct marker whole = rest->phase == MARKER_INTERVAL ? *rest : *open;
    whole.start = least_known(open->start, rest->phase == MARKER_CLOSE ? 0 : rest->start);
    if (has_ended(rest)) {
        whole.phase = MARKER_INTERVAL;
        whole.end = rest->end;
    }
    *kept = whole;
    return true;
}

static void join_new_markers(struct profile *profile)
{
    struct marker *markers = profile_markers(profile);
    uint32_t kept = CLAMP(profile->markers_paired, 1, profile->markers.count);
    for (uint32_t id = kept; id < profile->markers.count; id++) {
        if (markers[id].pair) {
            struct marker_pair key = {.pair = markers[id].pair};
            struct marker_pair *seen = table_intern_row(&profile->pairs, &key);
            if (seen->marker < kept && markers[seen->marker].pair == key.pair &&
                join(&markers[seen->marker], &markers[id]))
                continue;
            seen->marker = kept;
        }
        markers[kept++] = markers[id];
    }
    profile->markers.count = profile->markers_paired = kept;
}

static void finish_marker(struct copier *copier, const struct marker *original, struct marker *copy)
{
    uint32_t count = profile_count_fields(copier->from, original->marker_type);
    copy->values = count ? copier->into->values.count : NONE;
    for (uint32_t i = 0; i < count; i++)
        append_translated(copier, TABLE_values,
                          &profile_values(copier->from)[original->values + i]);
    if (copy->pair) {
        /* Pairs are unique only within a run. */
        copy->pair ^= copier->from->run ^ copier->into->run;
        join_new_markers(copier->into);
    }
}

void copier_append(struct copier *copier, enum table_id table, const void *row)
{
    uint32_t id = append_translated(copier, table, row);
    if (table == TABLE_markers)
        finish_marker(copier, row, &profile_markers(copier->into)[id]);
}

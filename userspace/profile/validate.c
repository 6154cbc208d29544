#include "profile/validate.h"

#include "profile/schema.h"

/* Each of these returns the first row that is wrong, or NONE. */

static uint32_t find_above(const struct table *table, struct column column, uint64_t max)
{
    for (uint32_t id = 1; id < table->count; id++) {
        if (column_get(&column, table_row(table, id)) > max)
            return id;
    }
    return NONE;
}

static uint32_t find_excess(const struct table *table, struct column column)
{
    uint64_t sum = 0;
    for (uint32_t id = 1; id < table->count; id++) {
        uint64_t value = column_get(&column, table_row(table, id));
        if (column.may_be_negative && (int64_t)value < 0)
            value = -value;
        if (value > MAX_AMOUNT - sum)
            return id;
        sum += value;
    }
    return NONE;
}

static uint32_t find_bad_link(const struct table *table, struct column column)
{
    g_autofree uint32_t *depths = g_new0(uint32_t, table->count);
    for (uint32_t id = 1; id < table->count; id++) {
        uint64_t previous = column_get(&column, table_row(table, id));
        if (previous >= id || depths[previous] == column.max)
            return id;
        depths[id] = depths[previous] + 1;
    }
    return NONE;
}

/* Markers may share values, but not so many that copying them all would exhaust memory. */
static uint32_t find_bad_values(const struct profile *profile)
{
    uint64_t used = 0;
    for (uint32_t id = 1; id < profile->markers.count; id++) {
        const struct marker *marker = &profile_markers(profile)[id];
        uint64_t count = profile_count_fields(profile, marker->marker_type);
        used += count;
        if (marker->values + MAX(count, 1) > profile->values.count || used > INT32_MAX / 32)
            return id;
    }
    return NONE;
}

static uint32_t find_wrong(const struct profile *profile, const struct table *table,
                           const struct column *column)
{
    switch (column->kind) {
    case COLUMN_NUMBER:
        return column->max ? find_above(table, *column, column->max) : NONE;
    case COLUMN_AMOUNT:
        return find_excess(table, *column);
    case COLUMN_REFERENCE:
        return find_above(table, *column, schema_table(profile, column->target)->count - 1);
    case COLUMN_CHAIN:
        return find_bad_link(table, *column);
    case COLUMN_RUN:
        return find_bad_values(profile);
    }
    return NONE;
}

bool profile_validate(const struct profile *profile, GError **error)
{
    if ((uint64_t)profile->start > MAX_TIME || (uint64_t)profile->end > MAX_TIME ||
        (uint64_t)profile->period > MAX_AMOUNT)
        return fail(error, "its time span or period is out of range");
    for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
        for (const struct column *column = schema[id].columns; column->name; column++) {
            uint32_t row = find_wrong(profile, schema_table(profile, id), column);
            if (row != NONE)
                return fail(error, "%s.%s is out of range in row %u", schema[id].name, column->name,
                            row);
        }
    }
    return true;
}

#include "upload/label_values.h"

#include <glib.h>

#include "base/clock.h"

#define MINUTES_KEPT 60

struct label_values {
    GHashTable *keys; /* to a table from each value to the minute of its last use */
    int minute;
};

struct label_values *label_values_new(void)
{
    struct label_values *values = g_new0(struct label_values, 1);
    values->keys =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    return values;
}

void label_values_free(struct label_values *values)
{
    g_hash_table_unref(values->keys);
    g_free(values);
}

static gboolean is_stale(void *value, void *minute, void *values)
{
    return ABS(((struct label_values *)values)->minute - *(int *)minute) > MINUTES_KEPT;
}

static gboolean loses_all_values(void *key, void *known, void *values)
{
    g_hash_table_foreach_remove(known, is_stale, values);
    return !g_hash_table_size(known);
}

void label_values_advance(struct label_values *values, int64_t time)
{
    values->minute = (int)(time / MINUTE);
    g_hash_table_foreach_remove(values->keys, loses_all_values, values);
}

const char *label_values_admit(struct label_values *values, const char *key, const char *value)
{
    GHashTable *known = g_hash_table_lookup(values->keys, key);
    if (!known) {
        known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(values->keys, g_strdup(key), known);
    }
    int *minute = g_hash_table_lookup(known, value);
    if (!minute && g_hash_table_size(known) >= LABEL_VALUES_MAX)
        return LABEL_VALUE_OTHER;
    if (!minute)
        g_hash_table_insert(known, g_strdup(value), minute = g_new(int, 1));
    *minute = values->minute;
    return value;
}

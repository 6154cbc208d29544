#include "profile/marker_stats.h"

#include <inttypes.h>

#include "base/compare.h"
#include "profile/facet.h"

/* Durations that agree in this many leading bits share a bucket. */
#define SIGNIFICANT_BITS 8

struct bucket {
    uint32_t name;
    uint32_t rank;
    /* key ends */
    int64_t count;
    int64_t longest;
};

struct open_marker {
    uint64_t pair;
    /* key ends */
    int64_t start;
    uint32_t name;
};

struct marker_stats {
    const char *const *keys;
    struct strings names;
    struct table by_name; /* of struct marker_stat */
    struct table buckets;
    GHashTable *open; /* of struct open_marker */
};

struct marker_stats *marker_stats_new(const char *const *keys)
{
    struct marker_stats *stats = g_new0(struct marker_stats, 1);
    stats->keys = keys;
    strings_init(&stats->names);
    table_init(&stats->by_name, sizeof(struct marker_stat), KEY_BEFORE(marker_stat, count));
    table_init(&stats->buckets, sizeof(struct bucket), KEY_BEFORE(bucket, count));
    stats->open = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return stats;
}

void marker_stats_free(struct marker_stats *stats)
{
    strings_clear(&stats->names);
    table_clear(&stats->by_name);
    table_clear(&stats->buckets);
    g_hash_table_unref(stats->open);
    g_free(stats);
}

static void add_duration(struct marker_stats *stats, uint32_t name, int64_t duration)
{
    struct marker_stat *stat = table_row(&stats->by_name, name);
    stat->timed++;
    stat->total += MIN(duration, INT64_MAX - stat->total);
    stat->max = MAX(stat->max, duration);
    uint32_t shift = MAX(g_bit_storage(duration), SIGNIFICANT_BITS) - SIGNIFICANT_BITS;
    struct bucket *bucket = table_intern_row(
        &stats->buckets, &(struct bucket){name, shift << SIGNIFICANT_BITS | duration >> shift});
    bucket->count++;
    bucket->longest = MAX(bucket->longest, duration);
}

static void add_marker(struct marker_stats *stats, uint32_t name, const struct marker *marker,
                       uint64_t run)
{
    struct open_marker key = {marker->pair ^ run, marker->start, name};
    const struct open_marker *open = marker->pair ? g_hash_table_lookup(stats->open, &key) : NULL;
    ((struct marker_stat *)table_row(&stats->by_name, name))->count += !open;
    if (marker->phase == MARKER_OPEN) {
        if (!open && marker->pair)
            g_hash_table_add(stats->open, g_memdup2(&key, sizeof key));
        return;
    }
    if (open || marker->phase == MARKER_INTERVAL)
        add_duration(stats, open ? open->name : name,
                     MAX(marker->end - (open ? open->start : marker->start), 0));
    if (open)
        g_hash_table_remove(stats->open, &key);
}

static bool append_field(GString *name, const struct profile *window, const struct marker *marker,
                         const char *key)
{
    const struct field *fields = profile_fields(window);
    const struct value *value =
        profile_values(window) + marker->values + profile_count_fields(window, marker->marker_type);
    for (uint32_t link = profile_marker_types(window)[marker->marker_type].fields; link != NONE;
         link = fields[link].previous) {
        value--;
        if (g_ascii_strcasecmp(profile_text(window, fields[link].key), key) != 0)
            continue;
        double real = 0;
        memcpy(&real, &value->number, sizeof real);
        if (fields[link].format <= FIELD_NAME)
            g_string_append_printf(name, " %s", profile_text(window, value->text));
        else if (fields[link].format == FIELD_REAL)
            g_string_append_printf(name, " %g", real);
        else
            g_string_append_printf(name, " %" PRId64, value->number);
        return true;
    }
    return false;
}

static uint32_t find_name(struct marker_stats *stats, const struct profile *window,
                          const struct marker *marker)
{
    g_autoptr(GString) name =
        g_string_new(profile_text(window, profile_marker_types(window)[marker->marker_type].name));
    struct subject subject = {profile_threads(window)[marker->thread].process, marker->thread};
    for (const char *const *key = stats->keys; key && *key; key++) {
        struct facet_buffer buffer;
        if (!append_field(name, window, marker, *key))
            g_string_append_printf(
                name, " %s", facet_value(facet_find(*key), window, subject, &buffer) ?: FACET_NONE);
    }
    uint32_t id = strings_intern(&stats->names, name->str, name->len);
    return table_intern(&stats->by_name,
                        &(struct marker_stat){strings_entry(&stats->names, id)->text});
}

void marker_stats_add(struct marker_stats *stats, const struct profile *window)
{
    g_autofree uint32_t *names = g_new0(uint32_t, window->marker_types.count);
    TABLE_FOREACH (const struct marker, marker, &window->markers) {
        uint32_t *name = &names[marker->marker_type];
        if (*name == NONE || stats->keys)
            *name = find_name(stats, window, marker);
        add_marker(stats, *name, marker, window->run);
    }
}

static int compare_buckets(const void *left, const void *right)
{
    const struct bucket *a = left;
    const struct bucket *b = right;
    return COMPARE(a->name, b->name) ?: COMPARE(a->rank, b->rank);
}

static int compare_stats(const void *left, const void *right)
{
    const struct marker_stat *a = left;
    const struct marker_stat *b = right;
    return COMPARE(b->total, a->total) ?: COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

GArray *marker_stats_list(const struct marker_stats *stats)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct marker_stat));
    g_array_append_vals(list, table_row(&stats->by_name, 1), stats->by_name.count - 1);
    g_autofree struct bucket *buckets =
        g_memdup2(stats->buckets.rows, stats->buckets.count * sizeof *buckets);
    qsort(buckets, stats->buckets.count, sizeof *buckets, compare_buckets);
    int64_t shorter = 0;
    for (uint32_t i = 1; i < stats->buckets.count; i++) {
        struct marker_stat *stat = &g_array_index(list, struct marker_stat, buckets[i].name - 1);
        shorter = buckets[i].name == buckets[i - 1].name ? shorter + buckets[i - 1].count : 0;
        stat->p50 = shorter * 100 < stat->timed * 50 ? buckets[i].longest : stat->p50;
        stat->p90 = shorter * 100 < stat->timed * 90 ? buckets[i].longest : stat->p90;
        stat->p99 = shorter * 100 < stat->timed * 99 ? buckets[i].longest : stat->p99;
    }
    /* The end of a marker may have other fields than its start, under whose name it counts. */
    for (guint i = list->len; i-- > 0;) {
        if (!g_array_index(list, struct marker_stat, i).count)
            g_array_remove_index_fast(list, i);
    }
    g_array_sort(list, compare_stats);
    return list;
}

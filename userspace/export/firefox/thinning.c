#include "export/firefox/thinning.h"

#include "base/array.h"
#include "base/units.h"
#include "export/firefox/document.h"

/* A sample takes about 30 bytes of JSON, and a marker about 90. */
#define DEFAULT_MAX_ROWS 5000000
#define MAX_WAIT_PIECES 64

static uint32_t stride_for(uint64_t rows, uint64_t limit)
{
    return rows > limit ? (rows + limit - 1) / limit : 1;
}

int64_t thinning_wait_pieces(const struct sample *wait)
{
    return MIN(wait->weight / SECOND + 1, MAX_WAIT_PIECES);
}

/* Each type gets the same quota, the largest that fits. Returns how many markers are kept. */
static uint64_t plan_markers(struct thinning *thinning, const struct profile *profile,
                             uint32_t limit)
{
    uint32_t types = profile->marker_types.count;
    g_autofree uint32_t *counts = g_new0(uint32_t, types);
    TABLE_FOREACH (const struct marker, marker, &profile->markers)
        counts[marker->marker_type]++;
    thinning->marker_strides = g_new(uint32_t, types);
    for (uint32_t quota = limit;; quota -= quota / 8 + 1) {
        uint64_t kept = 0;
        for (uint32_t type = 0; type < types; type++) {
            thinning->marker_strides[type] = stride_for(counts[type], quota);
            kept += stride_for(counts[type], thinning->marker_strides[type]) * (counts[type] > 0);
        }
        if (kept <= limit || quota == 1)
            return kept;
    }
}

static void say(struct thinning *thinning, bool applies, const char *what, uint64_t count)
{
    if (applies)
        g_string_append_printf(thinning->note, "%s %s %s",
                               thinning->note->len ? ";" : "thinned so that a browser can open it:",
                               units_count((int64_t)count).text, what);
}

struct thinning *thinning_new(const struct profile *profile, uint32_t max_rows)
{
    uint32_t limit = max_rows ? MAX(max_rows, 2) : DEFAULT_MAX_ROWS;
    uint64_t points = profile->samples.count - 1;
    uint64_t tagged = 0;
    TABLE_FOREACH (const struct sample, sample, &profile->samples)
        tagged += sample->tags != NONE;
    TABLE_FOREACH (const struct sample, wait, &profile->waits) {
        points += thinning_wait_pieces(wait) + 1;
        tagged += wait->tags != NONE;
    }
    struct thinning *thinning = g_new0(struct thinning, 1);
    thinning->note = g_string_new(NULL);
    thinning->sample_stride = stride_for(points, limit);
    thinning->reading_stride = stride_for(profile->readings.count - 1, limit / 2);
    uint64_t markers = plan_markers(thinning, profile, limit / 2);
    thinning->drops_tags = tagged && (thinning->sample_stride > 1 || tagged + markers > limit / 2);

    uint64_t markers_dropped = profile->markers.count - 1 - markers;
    say(thinning, thinning->sample_stride > 1,
        "samples are merged into weights, with exact totals but coarser times", points);
    say(thinning, markers_dropped > 0, "markers or so of the commonest types are left out",
        markers_dropped);
    say(thinning, thinning->reading_stride > 1, "counter readings are spaced out",
        profile->readings.count - 1);
    say(thinning, thinning->drops_tags, "samples do not show their tags", tagged);
    return thinning;
}

void thinning_free(struct thinning *thinning)
{
    g_string_free(thinning->note, TRUE);
    g_free(thinning->marker_strides);
    g_free(thinning);
}

struct merged {
    uint32_t slice;
    uint32_t stack;
    /* key ends */
    struct point point;
};

static void merge_slices(struct table *merged, const GArray *points, int64_t length)
{
    table_truncate(merged, 1);
    int64_t start = g_array_index(points, struct point, 0).time;
    ARRAY_FOREACH (const struct point, point, points) {
        struct merged key = {(point->time - start) / length,
                             point->stack,
                             {.time = point->time, .stack = point->stack}};
        struct point *sum = &((struct merged *)table_intern_row(merged, &key))->point;
        sum->weight += point->weight;
        sum->cpu += point->cpu;
        sum->delay = MAX(sum->delay, point->delay);
    }
}

/* Spaces each slice's points by their weight: left where they first appeared, they would bunch. */
static void spread(struct table *merged, const GArray *points, int64_t length)
{
    const struct point *original = (const struct point *)(void *)points->data;
    const struct point *original_end = original + points->len;
    int64_t start = original->time;
    struct merged *row = table_row(merged, 1);
    while (original < original_end) {
        int64_t first = original->time;
        int64_t total = 0;
        for (; original < original_end && (original->time - start) / length == row->slice;
             original++)
            total += original->weight;
        int64_t span = (original[-1].time - first) / MICROSECOND;
        int64_t done = 0;
        for (uint32_t slice = row->slice;
             (void *)row < table_row(merged, merged->count) && row->slice == slice; row++) {
            done += row->point.weight;
            row->point.time =
                first + (int64_t)((__int128)span * done / MAX(total, 1)) * MICROSECOND;
        }
    }
}

void thinning_merge_points(const struct thinning *thinning, GArray *points)
{
    if (thinning->sample_stride == 1 || points->len < 2)
        return;
    uint32_t quota = stride_for(points->len, thinning->sample_stride);
    int64_t span = g_array_index(points, struct point, points->len - 1).time -
                   g_array_index(points, struct point, 0).time;
    struct table merged;
    table_init(&merged, sizeof(struct merged), KEY_BEFORE(merged, point));
    /* How long a slice must be depends on how many stacks the thread has. */
    int64_t length = span / quota + 1;
    for (merge_slices(&merged, points, length); merged.count - 1 > quota && length <= span;) {
        length = length > span / 4 ? span + 1 : length * 4;
        merge_slices(&merged, points, length);
    }
    spread(&merged, points, length);
    g_array_set_size(points, 0);
    TABLE_FOREACH (const struct merged, row, &merged)
        g_array_append_val(points, row->point);
    table_clear(&merged);
}

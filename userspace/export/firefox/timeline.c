/* A thread's samples and waits as one series of weighted points. */
#include "base/compare.h"
#include "export/firefox/document.h"

static struct point point_at(const struct sample *sample, int64_t time, int64_t weight, int64_t cpu)
{
    return (struct point){
        time - time % MICROSECOND, weight, cpu, sample->stack, sample->tags, sample->delay};
}

/* One period at its start, the rest later: else the next burst of CPU is spread over the wait. */
static void add_wait(GArray *points, const struct sample *wait, int64_t periods)
{
    if (periods <= 0)
        return;
    struct point point = point_at(wait, wait->time, 1, 0);
    g_array_append_val(points, point);
    int64_t left = periods - 1;
    int64_t pieces = MIN(thinning_wait_pieces(wait), left);
    for (int64_t piece = 1; piece <= pieces; piece++) {
        /* Just short of the end, which belongs to whatever comes next. */
        int64_t elapsed = MAX(wait->weight / pieces * piece - MICROSECOND, 0);
        point = point_at(wait, wait->time + elapsed, left / (pieces - piece + 1), 0);
        left -= point.weight;
        g_array_append_val(points, point);
    }
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(((const struct point *)left)->time, ((const struct point *)right)->time);
}

GArray *firefox_timeline(const struct document *document, uint32_t track)
{
    struct group samples = groups_get(document->tracks->samples, track);
    struct group waits = groups_get(document->tracks->waits, track);
    GArray *points = g_array_sized_new(FALSE, FALSE, sizeof(struct point), samples.count);
    g_array_set_size(points, samples.count);
    for (size_t i = 0; i < samples.count; i++) {
        const struct sample *sample = &profile_samples(document->profile)[samples.ids[i]];
        int64_t count = document->sample_counts ? document->sample_counts[samples.ids[i]] : 1;
        g_array_index(points, struct point, i) =
            point_at(sample, sample->time, count, sample->weight);
    }
    struct rounder rounder = rounder_new(document->period);
    for (size_t i = 0; i < waits.count; i++) {
        const struct sample *wait = &profile_waits(document->profile)[waits.ids[i]];
        add_wait(points, wait, rounder_count(&rounder, wait->weight));
    }
    if (waits.count)
        g_array_sort(points, compare_times);
    thinning_merge_points(document->thinning, points);
    return points;
}

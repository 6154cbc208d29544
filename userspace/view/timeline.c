#include "view/timeline.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/compare.h"
#include "export/json.h"
#include "profile/facet.h"

#define MOST_BARS 300
#define MOST_SERIES 9
/* Windows of this size in all are read in a fraction of a second. */
#define MOST_BYTES_IN_DETAIL (8 << 20)
/* Fewer samples than these make a bar's height a matter of chance. */
#define LEAST_PERIODS_IN_BAR 10

struct series {
    const char *name;
    double total;
    double bars[MOST_BARS + 2]; /* nanoseconds of CPU */
};

struct timeline {
    struct facet facet;
    int64_t start;
    int64_t step;
    size_t bars;
    GHashTable *series; /* by name */
};

static int64_t round_step(int64_t least)
{
    static const int64_t steps[] = {1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600};
    for (int64_t unit = MILLISECOND; unit <= SECOND; unit *= 10) {
        for (size_t i = 0; i < (unit < SECOND ? 3 : G_N_ELEMENTS(steps)); i++) {
            if (steps[i] * unit >= least)
                return steps[i] * unit;
        }
    }
    return (least / HOUR + 1) * HOUR;
}

static struct series *find_series(struct timeline *timeline, const struct profile *window,
                                  const struct sample *sample)
{
    struct facet_buffer buffer;
    struct subject subject = {profile_threads(window)[sample->thread].process, sample->thread};
    const char *name = facet_value(timeline->facet, window, subject, &buffer) ?: FACET_NONE;
    struct series *series = g_hash_table_lookup(timeline->series, name);
    if (!series) {
        series = g_new0(struct series, 1);
        series->name = g_strdup(name);
        g_hash_table_insert(timeline->series, (char *)series->name, series);
    }
    return series;
}

/* Spreads each sample over `length` from its time on. */
static void add_samples(struct timeline *timeline, const struct profile *window, int64_t length)
{
    g_autofree struct series **of_thread = g_new0(struct series *, window->threads.count);
    TABLE_FOREACH (const struct sample, sample, &window->samples) {
        if (!of_thread[sample->thread])
            of_thread[sample->thread] = find_series(timeline, window, sample);
        struct series *series = of_thread[sample->thread];
        int64_t from = sample->time - timeline->start;
        int64_t step = timeline->step;
        for (int64_t bar = MAX(from, 0) / step;
             bar < (int64_t)timeline->bars && bar * step < from + length; bar++) {
            int64_t inside = MIN(from + length, (bar + 1) * step) - MAX(from, bar * step);
            double cpu = (double)sample->weight * (double)inside / (double)length;
            series->bars[bar] += cpu;
            series->total += cpu;
        }
    }
}

static bool add_window(void *timeline, const struct selected *selected, GError **error)
{
    add_samples(timeline, selected->window, 1);
    return true;
}

static void add_summaries(struct timeline *timeline, const GArray *windows,
                          struct filter_terms terms)
{
    terms.since = terms.until = NULL;
    terms.threads = terms.tags = terms.labels = terms.focus = terms.ignore = NULL;
    AUTO(filter) filter = filter_new(&terms, NULL);
    ARRAY_FOREACH (const struct window_entry, entry, windows) {
        AUTO(profile) summary = reader_read_summary(entry);
        if (summary && filter_apply(filter, summary))
            add_samples(timeline, summary, MAX(summary->end - summary->start, 1));
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct series *a = left;
    const struct series *b = right;
    return COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

static void write_series(struct sink *out, const struct timeline *timeline,
                         const struct series *series)
{
    json_open(out, NULL, '{');
    json_text(out, "name", series->name);
    JSON_COLUMN(
        out, "millicores", timeline->bars,
        json_int(out, NULL, (int64_t)(series->bars[i] * 1000 / (double)timeline->step + 0.5)));
    json_close(out, '}');
}

static void write_all_series(struct sink *out, const struct timeline *timeline)
{
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(timeline->series), heaviest_first);
    struct series others = {0};
    int rank = 0;
    json_open(out, "series", '[');
    for (const GList *item = all; item; item = item->next) {
        const struct series *series = item->data;
        if (++rank <= MOST_SERIES)
            write_series(out, timeline, series);
        for (size_t i = 0; rank > MOST_SERIES && i < timeline->bars; i++)
            others.bars[i] += series->bars[i];
    }
    if (rank > MOST_SERIES)
        write_series(out, timeline, &others);
    json_close(out, ']');
}

bool timeline_write(struct sink *out, const struct reader *reader, struct filter_terms terms,
                    const char *by, GError **error)
{
    AUTO(selection) selection = selection_new(reader, &terms, error);
    if (!selection)
        return false;
    int64_t bytes = 0;
    int64_t longest = 0;
    ARRAY_FOREACH (const struct window_entry, entry, selection->windows) {
        bytes += entry->size;
        longest = MAX(longest, entry->end - entry->start);
    }
    struct span span = selection_span(selection);
    int64_t step = (span.until - span.since) / MOST_BARS + 1;
    bool in_detail = step < longest && bytes <= MOST_BYTES_IN_DETAIL;
    step = round_step(MAX(step, MIN(selection->period, SECOND) * LEAST_PERIODS_IN_BAR));
    g_autoptr(GHashTable) series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct timeline timeline = {facet_find(by), span.since - span.since % step, step, 0, series};
    timeline.bars = MAX(span.until - timeline.start - 1, 0) / step + 1;
    /* A filter that matches nothing leaves it empty, and the flame graph says why. */
    if (in_detail)
        selection_each(selection, add_window, &timeline, NULL);
    else
        add_summaries(&timeline, selection->windows, terms);
    json_bool(out, "detailed", in_detail);
    json_milliseconds(out, "since", span.since);
    json_milliseconds(out, "until", span.until);
    json_milliseconds(out, "start", timeline.start);
    json_milliseconds(out, "step", step);
    write_all_series(out, &timeline);
    return true;
}

/* Choosing windows by time and run. */
#include "store/selection.h"

#include "base/array.h"
#include "store/runs.h"

static bool is_in_span(const struct window_entry *entry, struct span span)
{
    return entry->start < span.until && entry->end > span.since;
}

static bool refuse_span(const GArray *windows, struct span wanted, GError **error)
{
    struct span all = window_list_span(windows);
    g_autofree char *asked = moment_describe_span(wanted);
    g_autofree char *present = moment_describe_span(all);
    return fail(error, "nothing was recorded from %s; the windows reach from %s%s", asked, present,
                wanted.since >= all.since && wanted.until <= all.until ? ", with gaps" : "");
}

struct selection *selection_new(const struct reader *reader, const struct filter_terms *terms,
                                GError **error)
{
    AUTO(filter) filter = filter_new(terms, error);
    if (!filter)
        return NULL;
    g_autoptr(GArray) of_runs = terms->runs ? runs_choose(reader->windows, terms->runs, error)
                                : terms->since || terms->until ? g_array_ref(reader->windows)
                                                               : runs_latest(reader->windows);
    if (!of_runs)
        return NULL;
    AUTO(selection) selection = g_new0(struct selection, 1);
    *selection = (struct selection){window_list_new(), g_steal_pointer(&filter), INT64_MAX};
    ARRAY_FOREACH (const struct window_entry, entry, of_runs) {
        if (is_in_span(entry, selection->filter->span)) {
            window_list_add(selection->windows, entry);
            selection->period = MIN(selection->period, entry->period);
        }
    }
    if (selection->windows->len)
        return g_steal_pointer(&selection);
    refuse_span(of_runs, selection->filter->span, error);
    return NULL;
}

void selection_free(struct selection *selection)
{
    g_array_unref(selection->windows);
    filter_free(selection->filter);
    g_free(selection);
}

struct span selection_span(const struct selection *selection)
{
    struct span all = window_list_span(selection->windows);
    struct span asked = selection->filter->span;
    return (struct span){MAX(all.since, asked.since), MIN(all.until, asked.until)};
}

int64_t selection_duration(const struct selection *selection)
{
    int64_t duration = 0;
    int64_t counted_until = selection->filter->span.since;
    ARRAY_FOREACH (const struct window_entry, entry, selection->windows) {
        int64_t end = MIN(entry->end, selection->filter->span.until);
        duration += MAX(end - MAX(entry->start, counted_until), 0);
        counted_until = MAX(counted_until, end);
    }
    return duration;
}

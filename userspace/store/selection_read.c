/* Reading the chosen windows, a few ahead of the one in use. */
#include <malloc.h>

#include "base/array.h"
#include "profile/merge.h"
#include "profile/sum.h"
#include "store/selection.h"

/* Each holds a window in memory, and more would only wait for the visitor. */
#define MOST_THREADS 4
/* The most that mallopt takes. */
#define KEPT_BLOCK_SIZE (32 << 20)

struct job {
    const struct window_entry *entry;
    enum weighing_detail detail;
    GAsyncQueue *done;
    struct selected selected; /* no window if it is damaged, no stacks if nothing matches */
};

static struct profile *read_amended(const struct selection *selection,
                                    const struct window_entry *entry)
{
    struct profile *window = reader_read(entry);
    if (window && selection->amend)
        selection->amend(selection->amend_context, window);
    return window;
}

static void read_window(void *item, void *context)
{
    const struct selection *selection = context;
    const struct filter *filter = selection->filter;
    struct job *job = item;
    struct profile *window = job->selected.window = read_amended(selection, job->entry);
    if (window && filter_apply(filter, window))
        job->selected.stacks = weighted_stacks_in_detail(window, filter->measure, job->detail);
    g_async_queue_push(job->done, job);
}

static bool explain_no_match(const struct selection *selection, GError **error)
{
    AUTO(survey) survey = survey_new(selection->filter);
    g_autoptr(GPtrArray) no_clauses = g_ptr_array_new();
    struct filter time_only = {selection->filter->span, .clauses = no_clauses};
    ARRAY_FOREACH (const struct window_entry, entry, selection->windows) {
        AUTO(profile) window = read_amended(selection, entry);
        if (window && filter_apply(&time_only, window))
            survey_add(survey, window);
    }
    return survey_explain(survey, error);
}

static bool visit_all(const struct selection *selection, enum weighing_detail detail,
                      selection_visitor *visit, void *context, GError **error)
{
    /* Each window can use the last one's memory, which the kernel would otherwise clear again. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BLOCK_SIZE);
    mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BLOCK_SIZE);
    guint count = selection->windows->len;
    guint threads = selection->amend ? 1 : MIN(g_get_num_processors(), MOST_THREADS);
    GThreadPool *pool = g_thread_pool_new(read_window, (void *)selection, threads, FALSE, NULL);
    g_autofree struct job *jobs = g_new0(struct job, MOST_THREADS);
    bool going = true;
    bool any_read = false;
    bool any_match = false;
    for (guint next = 0, started = 0; next < started || (going && next < count); next++) {
        for (; going && started < MIN(count, next + threads); started++) {
            struct job *job = &jobs[started % MOST_THREADS];
            *job = (struct job){&g_array_index(selection->windows, struct window_entry, started),
                                detail, g_async_queue_new()};
            if (selection->amend)
                read_window(job, (void *)selection);
            else
                g_thread_pool_push(pool, job, NULL);
        }
        g_autoptr(GAsyncQueue) done = jobs[next % MOST_THREADS].done;
        const struct job *job = g_async_queue_pop(done);
        AUTO(profile) window = job->selected.window;
        AUTO(weighted_stacks) stacks = job->selected.stacks;
        any_read |= window != NULL;
        any_match |= stacks != NULL;
        going = going && (!stacks || visit(context, &job->selected, error));
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    if (!any_read)
        return fail(error, "none of the windows could be read");
    return any_match ? going : explain_no_match(selection, error);
}

bool selection_each(const struct selection *selection, selection_visitor *visit, void *context,
                    GError **error)
{
    return visit_all(selection, DETAIL_STACKS, visit, context, error);
}

struct gathering {
    struct profile *all;
    bool sums;
    enum measure measure;
    size_t rows_when_summed;
};

static bool gather_window(void *context, const struct selected *selected, GError **error)
{
    struct gathering *gathering = context;
    struct profile *all = gathering->all;
    if (gathering->sums)
        profile_sum(selected->window, gathering->measure);
    profile_merge_events(all, selected->window);
    gathering->rows_when_summed = gathering->rows_when_summed ?: profile_count_events(all);
    if (gathering->sums && profile_count_events(all) > 2 * gathering->rows_when_summed) {
        profile_sum(all, gathering->measure);
        gathering->rows_when_summed = profile_count_events(all);
    }
    return true;
}

static struct profile *gather(const struct selection *selection, bool sums, GError **error)
{
    AUTO(profile) all = profile_new();
    struct gathering gathering = {all, sums, selection->filter->measure};
    return selection_each(selection, gather_window, &gathering, error) ? g_steal_pointer(&all)
                                                                       : NULL;
}

struct profile *selection_merge(const struct selection *selection, GError **error)
{
    return gather(selection, false, error);
}

struct profile *selection_sum(const struct selection *selection, GError **error)
{
    return gather(selection, true, error);
}

bool selection_weigh(const struct selection *selection, enum weighing_detail detail,
                     selection_visitor *visit, void *context, GError **error)
{
    if (selection->filter->measure != MEASURE_LIVE)
        return visit_all(selection, detail, visit, context, error);
    AUTO(profile) all = selection_sum(selection, error);
    AUTO(weighted_stacks) stacks = all ? weighted_stacks_new(all, MEASURE_LIVE) : NULL;
    return all && visit(context, &(struct selected){all, stacks}, error);
}

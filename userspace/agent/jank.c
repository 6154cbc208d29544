/*
 * The feature jank: keeps only the samples and waits of long tasks. In a thread that has told of no
 * task, one lasts from a wake-up until the thread blocks again.
 */
#include "agent/agent.h"
#include "base/compare.h"

struct stretch {
    uint32_t thread; /* its row */
    int64_t first;   /* Unix times of records */
    int64_t last;
};

struct watch {
    uint64_t task;
    bool tells_tasks;
    uint32_t window;
    struct stretch stretch;
    guint kept; /* one more than its place among the long ones, or 0 */
};

struct jank {
    struct recorder *recorder;
    GHashTable *watches; /* by tid */
    GArray *long_ones;
};

static void annotate(void *state, const struct record *record, struct live_thread *thread,
                     struct annotations *annotations)
{
    struct jank *jank = state;
    struct window *window = &jank->recorder->window;
    if (record->kind != RECORD_SAMPLE && record->kind != RECORD_WAIT)
        return;
    struct watch *watch = g_hash_table_lookup(jank->watches, GUINT_TO_POINTER(record->tid));
    if (!watch)
        g_hash_table_insert(jank->watches, GUINT_TO_POINTER(record->tid),
                            watch = g_new0(struct watch, 1));
    watch->tells_tasks |= annotations->task != 0;
    if (watch->tells_tasks && !annotations->task)
        return;

    uint64_t task = annotations->task ?: record->sleeps + 1;
    int64_t time = window_event_time(window, (int64_t)record->time);
    int64_t began = annotations->task ? window_unix_time(window, annotations->task_start) : time;
    if (task != watch->task || watch->window != window->number)
        *watch = (struct watch){
            task,
            watch->tells_tasks,
            window->number,
            {window_thread(window, thread), task == watch->task ? watch->stretch.first : began}};
    watch->stretch.last = time;
    if (time - watch->stretch.first < jank->recorder->config->jank_threshold)
        return;
    if (!watch->kept)
        watch->kept = g_array_append_val(jank->long_ones, watch->stretch)->len;
    g_array_index(jank->long_ones, struct stretch, watch->kept - 1).last = time;
}

/* 0 for two that overlap. */
static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;
    return COMPARE(a->thread, b->thread) ?: (a->first > b->last) - (a->last < b->first);
}

static void keep_long(struct table *samples, const GArray *long_ones)
{
    uint32_t kept = 1;
    TABLE_FOREACH (const struct sample, sample, samples) {
        struct stretch moment = {sample->thread, sample->time, sample->time};
        if (long_ones->len &&
            bsearch(&moment, long_ones->data, long_ones->len, sizeof moment, compare_stretches))
            *(struct sample *)table_row(samples, kept++) = *sample;
    }
    table_truncate(samples, kept);
}

static gboolean is_idle(void *tid, void *watch, void *window)
{
    return ((struct watch *)watch)->window != ((struct window *)window)->number;
}

static void window_closing(void *state, struct profile *window)
{
    struct jank *jank = state;
    g_array_sort(jank->long_ones, compare_stretches);
    keep_long(&window->samples, jank->long_ones);
    keep_long(&window->waits, jank->long_ones);
    g_array_set_size(jank->long_ones, 0);
    g_hash_table_foreach_remove(jank->watches, is_idle, &jank->recorder->window);
}

static bool wanted(const struct config *config)
{
    return config_has(config, FEATURE_JANK);
}

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct jank *jank = state;
    jank->watches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    jank->long_ones = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    return true;
}

static bool start(void *state, struct agent *agent, GError **error)
{
    ((struct jank *)state)->recorder = agent_recorder(agent);
    return true;
}

static void clear(void *state)
{
    g_hash_table_unref(((struct jank *)state)->watches);
    g_array_unref(((struct jank *)state)->long_ones);
}

const struct part jank_part = {
    .state_size = sizeof(struct jank),
    .wanted = wanted,
    .prepare = prepare,
    .start = start,
    .annotate = annotate,
    .window_closing = window_closing,
    .clear = clear,
};

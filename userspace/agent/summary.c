/* What is said when a recording ends: where the time went, and how far to trust the profile. */
#include "agent/agent.h"
#include "agent/cost.h"
#include "base/compare.h"
#include "base/log.h"
#include "base/units.h"

#define FUNCTIONS_SHOWN 10
#define NAME_WIDTH_MAX 56
#define ADVICE_SHOWN 3
/* Past this, the lighter half is dropped: a recording can run for months. */
#define FUNCTIONS_MAX 4096

struct hot_function {
    uint32_t name; /* text, as is the next */
    uint32_t library;
    /* key ends */
    int64_t weight;
};

struct summary {
    const struct config *config;
    struct profile *totals; /* only its span, strings and tallies */
    struct table functions;
    int64_t samples;
    int64_t weight;
};

static bool start(void *state, struct agent *agent, GError **error)
{
    struct summary *summary = state;
    summary->config = agent_config(agent);
    summary->totals = profile_new();
    table_init(&summary->functions, sizeof(struct hot_function),
               offsetof(struct hot_function, weight));
    return true;
}

static void add_weight(struct summary *summary, const char *name, const char *library,
                       int64_t weight)
{
    struct hot_function key = {profile_intern(summary->totals, name),
                               profile_intern(summary->totals, library)};
    uint32_t id = table_intern(&summary->functions, &key);
    ((struct hot_function *)table_row(&summary->functions, id))->weight += weight;
}

static void add_tallies(struct profile *totals, const struct profile *from)
{
    TABLE_FOREACH (const struct tally, tally, &from->tallies) {
        if (tally->kind != TALLY_ADVICE || totals->tallies.count < FUNCTIONS_MAX)
            profile_add_tally(totals, tally->kind, profile_text(from, tally->name), tally->value);
    }
    totals->start = totals->start ? totals->start : from->start;
    totals->end = from->end;
}

static int heaviest_first(const void *a, const void *b)
{
    return COMPARE(((const struct hot_function *)b)->weight,
                   ((const struct hot_function *)a)->weight);
}

static void keep_heaviest(struct summary *summary, uint32_t count)
{
    AUTO(profile) old = summary->totals;
    struct table functions = summary->functions;
    qsort(table_row(&functions, 1), functions.count - 1, functions.row_size, heaviest_first);
    table_truncate(&functions, MIN(functions.count, count + 1));
    summary->totals = profile_new();
    add_tallies(summary->totals, old);
    table_init(&summary->functions, functions.row_size, functions.key_size);
    TABLE_FOREACH (const struct hot_function, function, &functions)
        add_weight(summary, profile_text(old, function->name), profile_text(old, function->library),
                   function->weight);
    table_clear(&functions);
}

static void window_closed(void *state, const struct profile *window)
{
    struct summary *summary = state;
    g_autofree int64_t *weights = g_new0(int64_t, window->functions.count);
    TABLE_FOREACH (const struct sample, sample, &window->samples) {
        uint32_t frame = profile_stacks(window)[sample->stack].frame;
        weights[profile_frames(window)[frame].function] += sample->weight;
        summary->weight += sample->weight;
        summary->samples++;
    }
    for (uint32_t id = 1; id < window->functions.count; id++) {
        const struct function *function = &profile_functions(window)[id];
        if (weights[id])
            add_weight(summary, profile_text(window, function->name),
                       profile_text(window, profile_libraries(window)[function->library].name),
                       weights[id]);
    }
    add_tallies(summary->totals, window);
    if (summary->functions.count > FUNCTIONS_MAX)
        keep_heaviest(summary, FUNCTIONS_MAX / 2);
}

static double percent(int64_t part, int64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void show_functions(struct summary *summary)
{
    keep_heaviest(summary, FUNCTIONS_SHOWN);
    long width = 0;
    TABLE_FOREACH (const struct hot_function, function, &summary->functions)
        width = MAX(width, g_utf8_strlen(profile_text(summary->totals, function->name), -1));
    width = MIN(width, NAME_WIDTH_MAX);
    TABLE_FOREACH (const struct hot_function, function, &summary->functions) {
        const char *name = profile_text(summary->totals, function->name);
        long length = g_utf8_strlen(name, -1);
        g_autofree char *shown = g_utf8_substring(name, 0, length > width ? width - 3 : length);
        log_plain("  %5.1f%%  %s%s%*s  %s", percent(function->weight, summary->weight), shown,
                  length > width ? "..." : "", (int)MAX(width - length, 0), "",
                  profile_text(summary->totals, function->library));
    }
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct tally *)b)->value, ((const struct tally *)a)->value);
}

static void show_quality(const struct summary *summary)
{
    struct profile *totals = summary->totals;
    qsort(table_row(&totals->tallies, 1), totals->tallies.count - 1, sizeof(struct tally),
          largest_first);
    g_autoptr(GString) stacks = g_string_new(NULL);
    TABLE_FOREACH (const struct tally, tally, &totals->tallies) {
        double share = percent(tally->value, profile_get_tally(totals, TALLY_STACKS, NULL));
        if (tally->kind == TALLY_STACKS && share >= 0.05)
            g_string_append_printf(stacks, "%s%.1f%% %s", stacks->len ? ", " : "", share,
                                   profile_text(totals, tally->name));
    }
    if (stacks->len)
        log_info("stacks: %s", stacks->str);

    int advice = 0;
    TABLE_FOREACH (const struct tally, tally, &totals->tallies) {
        const char *name = profile_text(totals, tally->name);
        double share = percent(tally->value, summary->samples);
        if (tally->kind == TALLY_LOSS)
            log_warning("%s %s", units_count(tally->value).text, name);
        else if (tally->kind == TALLY_ADVICE && share >= 1 && advice++ < ADVICE_SHOWN)
            log_info("%.0f%% of samples: %s", share, name);
    }
}

static bool finish(void *state, GError **error)
{
    struct summary *summary = state;
    int64_t span = summary->totals->end - summary->totals->start;
    int64_t cost = profile_get_tally(summary->totals, TALLY_COST, NULL);
    log_info("%s sample%s in %s, %s lost; cprof used %s of CPU", units_count(summary->samples).text,
             summary->samples == 1 ? "" : "s", units_duration(span).text,
             units_count(profile_get_tally(summary->totals, TALLY_LOSS, LOSS_OF_SAMPLES)).text,
             units_duration(cost).text);
    if (!summary->samples && config_has(summary->config, FEATURE_CPU))
        log_warning("no samples: nothing that matches the target was on a CPU");
    show_functions(summary);
    show_quality(summary);
    if (config_has(summary->config, FEATURE_WALL))
        log_info("the list above is CPU time; 'cprof report --measure wall' adds the waits");
    if (config_has(summary->config, FEATURE_ALLOC))
        log_info(
            "the list above is CPU time; 'cprof report --measure live' shows what was not freed");
    return true;
}

static void clear(void *state)
{
    struct summary *summary = state;
    g_clear_pointer(&summary->totals, profile_free);
    table_clear(&summary->functions);
}

const struct part summary_part = {
    .state_size = sizeof(struct summary),
    .wanted = config_keeps_windows,
    .start = start,
    .window_closed = window_closed,
    .finish = finish,
    .clear = clear,
};

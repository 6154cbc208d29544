/* Saying what is there when a filter matches nothing. */
#include "base/compare.h"
#include "profile/clause.h"
#include "profile/filter.h"

#define NAMES_SHOWN 12

/* What was seen of the thing that one clause asks about. */
struct finding {
    bool matched;
    GHashTable *weights; /* from each value to its number of events */
};

struct survey {
    const struct filter *filter;
    struct finding *findings; /* for each clause */
    GHashTable *tag_keys;
};

static GHashTable *weights_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void weigh(GHashTable *weights, const char *value, size_t events)
{
    if (value)
        g_hash_table_insert(weights, g_strdup(value),
                            GSIZE_TO_POINTER(events + (size_t)g_hash_table_lookup(weights, value)));
}

struct survey *survey_new(const struct filter *filter)
{
    struct survey *survey = g_new0(struct survey, 1);
    *survey = (struct survey){filter, g_new0(struct finding, filter->clauses->len), weights_new()};
    for (guint i = 0; i < filter->clauses->len; i++)
        survey->findings[i].weights = weights_new();
    return survey;
}

void survey_free(struct survey *survey)
{
    for (guint i = 0; i < survey->filter->clauses->len; i++)
        g_hash_table_unref(survey->findings[i].weights);
    g_hash_table_unref(survey->tag_keys);
    g_free(survey->findings);
    g_free(survey);
}

struct tagged_events {
    uint32_t thread;
    uint32_t tags;
    /* key ends */
    uint32_t count;
};

static void add_subjects(struct finding *finding, const struct clause *clause,
                         const struct profile *window, const struct table *events)
{
    TABLE_FOREACH (const struct tagged_events, row, events) {
        struct subject subject = {profile_threads(window)[row->thread].process, row->thread,
                                  row->tags};
        struct facet_buffer buffer;
        weigh(finding->weights, facet_value(clause->facet, window, subject, &buffer), row->count);
        finding->matched |= clause_matches_subject(clause, window, subject);
    }
}

static void add_functions(struct finding *finding, const struct clause *clause,
                          const struct profile *window)
{
    g_autofree size_t *leaves = g_new0(size_t, window->functions.count);
    TABLE_FOREACH (const struct sample, sample, &window->samples)
        leaves[profile_frames(window)[profile_stacks(window)[sample->stack].frame].function]++;
    for (uint32_t id = 1; id < window->functions.count; id++) {
        const struct function *function = &profile_functions(window)[id];
        if (clause->kind != CLAUSE_LABEL || function->kind == FUNCTION_LABEL)
            weigh(finding->weights, profile_text(window, function->name), leaves[id]);
        finding->matched |=
            clause->kind == CLAUSE_IGNORE || clause_matches_function(clause, window, function);
    }
}

static void count_event(struct table *events, uint32_t thread, uint32_t tags)
{
    struct tagged_events *row = table_intern_row(events, &(struct tagged_events){thread, tags});
    row->count++;
}

void survey_add(struct survey *survey, const struct profile *window)
{
    struct table events;
    table_init(&events, sizeof(struct tagged_events), KEY_BEFORE(tagged_events, count));
    TABLE_FOREACH (const struct sample, sample, &window->samples)
        count_event(&events, sample->thread, sample->tags);
    TABLE_FOREACH (const struct sample, wait, &window->waits)
        count_event(&events, wait->thread, wait->tags);
    TABLE_FOREACH (const struct allocation, event, &window->allocations)
        count_event(&events, event->thread, event->tags);
    TABLE_FOREACH (const struct marker, marker, &window->markers)
        count_event(&events, marker->thread, NONE);
    for (guint i = 0; i < survey->filter->clauses->len; i++) {
        const struct clause *clause = survey->filter->clauses->pdata[i];
        if (clause->kind == CLAUSE_FACET)
            add_subjects(&survey->findings[i], clause, window, &events);
        else
            add_functions(&survey->findings[i], clause, window);
    }
    table_clear(&events);
    TABLE_FOREACH (const struct tag, tag, &window->tags)
        weigh(survey->tag_keys, profile_text(window, tag->key), 0);
}

static int heaviest_first(const void *a, const void *b, void *weights)
{
    return COMPARE((size_t)g_hash_table_lookup(weights, b), (size_t)g_hash_table_lookup(weights, a))
               ?: strcmp(a, b);
}

static char *list_heaviest(GHashTable *weights)
{
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(weights), heaviest_first, weights);
    GString *text = g_string_new(NULL);
    unsigned shown = 0;
    for (const GList *name = names; name && shown < NAMES_SHOWN; name = name->next)
        g_string_append_printf(text, "%s%.60s", shown++ ? ", " : "", (const char *)name->data);
    if (shown < g_hash_table_size(weights))
        g_string_append_printf(text, " and %u more", g_hash_table_size(weights) - shown);
    return g_string_free(text, FALSE);
}

static bool explain_clause(const struct survey *survey, const struct clause *clause,
                           GHashTable *weights, GError **error)
{
    const char *typed = clause->typed->str;
    const char *noun = clause->kind == CLAUSE_FOCUS ? "function" : clause->facet.name;
    g_autofree char *values = list_heaviest(weights);
    g_autofree char *keys = list_heaviest(survey->tag_keys);
    if (*values)
        return fail(error, "nothing matches %s; by %s there is: %s", typed, noun, values);
    if (clause->tag_key && *keys)
        return fail(error, "nothing matches %s; the tags are: %s", typed, keys);
    return fail(error, "nothing matches %s; no %s was recorded", typed,
                clause->tag_key ? "tag" : noun);
}

bool survey_explain(const struct survey *survey, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < survey->filter->clauses->len; i++) {
        const struct clause *clause = survey->filter->clauses->pdata[i];
        if (!survey->findings[i].matched)
            return explain_clause(survey, clause, survey->findings[i].weights, error);
        g_string_append_printf(all, " %s", clause->typed->str);
    }
    return fail(error, "nothing is left after%s, though each name is there; widen the filters",
                all->str);
}

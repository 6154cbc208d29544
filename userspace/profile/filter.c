/* From the terms that were typed to clauses. */
#include "profile/filter.h"

#include "base/clock.h"
#include "profile/clause.h"
#include "profile/pattern.h"

/* The kernel keeps this much of a process's or thread's name. */
#define COMM_LENGTH 15
/* Fewer hex digits than these are taken for a name, not for the start of a container's id. */
#define SHORTEST_ID 6

static void free_clause(void *item)
{
    struct clause *clause = item;
    g_free(clause->tag_key);
    g_string_free(clause->typed, TRUE);
    g_ptr_array_unref(clause->patterns);
    g_free(clause);
}

static struct clause *add_clause(struct filter *filter, enum clause_kind kind, struct facet facet)
{
    struct clause *clause = g_new0(struct clause, 1);
    *clause = (struct clause){kind, facet, .typed = g_string_new(NULL)};
    clause->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    g_ptr_array_add(filter->clauses, clause);
    return clause;
}

static bool add_pattern(struct clause *clause, const char *text, GError **error)
{
    bool is_function = clause->kind == CLAUSE_FOCUS || clause->kind == CLAUSE_IGNORE;
    GRegex *pattern = is_function ? pattern_for_function(text) : pattern_for_name(text);
    if (pattern)
        g_ptr_array_add(clause->patterns, pattern);
    return pattern || fail_usage(error, "the pattern '%.40s...' is too long", text);
}

/* Another way in which what was typed may be stored, or NULL. */
static char *stored_form(const struct clause *clause, const char *value)
{
    enum facet_kind facet = clause->facet.kind;
    size_t length = strlen(value);
    if (clause->kind == CLAUSE_LABEL)
        return g_strconcat(value, " *", NULL);
    if (clause->kind != CLAUSE_FACET)
        return NULL;
    if ((facet == FACET_PROCESS || facet == FACET_THREAD) && length > COMM_LENGTH)
        return g_strndup(value, COMM_LENGTH);
    if (facet == FACET_CONTAINER && length >= SHORTEST_ID &&
        strspn(value, "0123456789abcdefABCDEF") == length)
        return g_strconcat(value, "*", NULL);
    return NULL;
}

static void note_typed(struct clause *clause, const char *option, const char *value)
{
    g_string_append_printf(clause->typed, "%s--%s %s", clause->typed->len ? " " : "", option,
                           value);
}

static bool add_option(struct filter *filter, enum clause_kind kind, const char *option,
                       char **values, GError **error)
{
    struct clause *clause = values ? add_clause(filter, kind, facet_find(option)) : NULL;
    for (; values && *values; values++) {
        if (clause->facet.kind == FACET_PID &&
            !g_ascii_string_to_unsigned(*values, 10, 0, UINT32_MAX, NULL, NULL))
            return fail_usage(error, "--pid: '%s' is not a pid; --process takes a name", *values);
        note_typed(clause, option, *values);
        g_autofree char *other = stored_form(clause, *values);
        if (!add_pattern(clause, *values, error) || (other && !add_pattern(clause, other, error)))
            return false;
    }
    return true;
}

/* Values of one key are alternatives, so they share a clause. */
static struct clause *clause_of_tag(struct filter *filter, const char *key)
{
    for (guint i = 0; i < filter->clauses->len; i++) {
        struct clause *clause = filter->clauses->pdata[i];
        if (g_strcmp0(clause->tag_key, key) == 0)
            return clause;
    }
    struct clause *clause = add_clause(filter, CLAUSE_FACET, (struct facet){FACET_TAG});
    clause->facet.name = clause->tag_key = g_strdup(key);
    return clause;
}

static bool add_tags(struct filter *filter, char **tags, GError **error)
{
    for (; tags && *tags; tags++) {
        g_auto(GStrv) parts = g_strsplit(*tags, "=", 2);
        if (!parts[0] || !*g_strstrip(parts[0]))
            return fail_usage(error, "--tag: '%s' is not KEY=VALUE", *tags);
        struct clause *clause = clause_of_tag(filter, parts[0]);
        note_typed(clause, "tag", *tags);
        if (!add_pattern(clause, parts[1] ?: "*", error))
            return false;
    }
    return true;
}

struct filter *filter_new(const struct filter_terms *terms, GError **error)
{
    AUTO(filter) filter = g_new0(struct filter, 1);
    filter->measure = terms->measure;
    filter->clauses = g_ptr_array_new_with_free_func(free_clause);
    bool is_valid =
        moment_parse_span(terms->since, terms->until, clock_unix(), &filter->span, error) &&
        add_option(filter, CLAUSE_FACET, "host", terms->hosts, error) &&
        add_option(filter, CLAUSE_FACET, "namespace", terms->namespaces, error) &&
        add_option(filter, CLAUSE_FACET, "pod", terms->pods, error) &&
        add_option(filter, CLAUSE_FACET, "container", terms->containers, error) &&
        add_option(filter, CLAUSE_FACET, "process", terms->processes, error) &&
        add_option(filter, CLAUSE_FACET, "pid", terms->pids, error) &&
        add_option(filter, CLAUSE_FACET, "thread", terms->threads, error) &&
        add_tags(filter, terms->tags, error) &&
        add_option(filter, CLAUSE_LABEL, "label", terms->labels, error) &&
        add_option(filter, CLAUSE_FOCUS, "focus", terms->focus, error) &&
        add_option(filter, CLAUSE_IGNORE, "ignore", terms->ignore, error);
    return is_valid ? g_steal_pointer(&filter) : NULL;
}

void filter_free(struct filter *filter)
{
    g_ptr_array_unref(filter->clauses);
    g_free(filter);
}

static bool matches(const struct clause *clause, const char *value)
{
    for (guint i = 0; i < clause->patterns->len; i++) {
        if (pattern_matches(clause->patterns->pdata[i], value))
            return true;
    }
    return false;
}

bool clause_matches_subject(const struct clause *clause, const struct profile *profile,
                            struct subject subject)
{
    struct facet_buffer buffer;
    if (matches(clause, facet_value(clause->facet, profile, subject, &buffer)))
        return true;
    /* Threads and containers go by their ids too. */
    enum facet_kind kind = clause->facet.kind;
    struct facet id = {kind == FACET_THREAD ? FACET_TID : FACET_TAG, "container_id"};
    return (kind == FACET_THREAD || kind == FACET_CONTAINER) &&
           matches(clause, facet_value(id, profile, subject, &buffer));
}

bool clause_matches_function(const struct clause *clause, const struct profile *profile,
                             const struct function *function)
{
    return (clause->kind != CLAUSE_LABEL || function->kind == FUNCTION_LABEL) &&
           matches(clause, profile_text(profile, function->name));
}

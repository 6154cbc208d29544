#include "kube/selection.h"

#include "base/array.h"
#include "base/text.h"

/* One term of a label selector, and the comma after it. */
#define KEY "[A-Za-z0-9][-A-Za-z0-9_./]*"
#define VALUE "[-A-Za-z0-9_.]*"
#define TERM                                                                                       \
    "\\G\\s*(?:!\\s*(?<absent>" KEY ")|(?<key>" KEY ")(?:\\s*(?<sign>==|=|!=)\\s*(?<value>" VALUE  \
    ")|\\s+(?<word>(?i:in|notin))\\s*\\((?<values>[-A-Za-z0-9_.,\\s]+)\\))?)\\s*(?:,|$)"

struct term {
    char *key;
    char **values; /* NULL: any value */
    bool is_negated;
};

struct pod_selection {
    const struct kube_config *config;
    GArray *terms;
};

static char *part(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static struct term read_term(const GMatchInfo *match)
{
    struct term term = {part(match, "absent"), .is_negated = true};
    if (term.key)
        return term;
    g_autofree char *operator= part(match, "sign") ?: part(match, "word");
    g_autofree char *values = part(match, "value") ?: part(match, "values");
    term.key = part(match, "key");
    term.is_negated = operator&& strchr("!nN", *operator);
    if (operator)
        term.values = values ? text_split_list(values) : g_strdupv((char *[]){"", NULL});
    return term;
}

static void clear_term(void *term)
{
    g_free(((struct term *)term)->key);
    g_strfreev(((struct term *)term)->values);
}

static bool read_selector(GArray *terms, const char *text, GError **error)
{
    g_autoptr(GRegex) pattern = g_regex_new(TERM, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        struct term term = read_term(match);
        g_array_append_val(terms, term);
        g_match_info_fetch_pos(match, 0, NULL, &end);
    }
    return !text[end] || fail_usage(error,
                                    "--pod-selector: cannot read '%s'; write terms like app=shop, "
                                    "tier!=db, env in (a,b), canary or !canary",
                                    text + end);
}

static bool check(const struct kube_config *config, GError **error)
{
    return config->api || (!config->selector && !config->labels) ||
           fail_usage(error, "%s needs --kube-api, since only the API knows a pod's labels",
                      config->selector ? "--pod-selector" : "--pod-labels");
}

struct pod_selection *pod_selection_new(const struct kube_config *config, GError **error)
{
    struct pod_selection *selection = g_new(struct pod_selection, 1);
    *selection = (struct pod_selection){config, g_array_new(FALSE, FALSE, sizeof(struct term))};
    g_array_set_clear_func(selection->terms, clear_term);
    if (check(config, error) &&
        (!config->selector || read_selector(selection->terms, config->selector, error)))
        return selection;
    pod_selection_free(selection);
    return NULL;
}

void pod_selection_free(struct pod_selection *selection)
{
    g_array_unref(selection->terms);
    g_free(selection);
}

static bool is_listed(char **patterns, const char *namespace)
{
    for (; patterns && *patterns; patterns++) {
        g_autofree char *pattern = g_ascii_strdown(*patterns, -1);
        if (g_pattern_match_simple(pattern, namespace))
            return true;
    }
    return false;
}

static bool has_labels(const struct pod_selection *selection, GHashTable *labels)
{
    ARRAY_FOREACH (const struct term, term, selection->terms) {
        const char *value = g_hash_table_lookup(labels, term->key);
        bool holds =
            value && (!term->values || g_strv_contains((const char *const *)term->values, value));
        if (holds == term->is_negated)
            return false;
    }
    return true;
}

bool pod_selection_accepts(const struct pod_selection *selection, const struct identity *identity)
{
    const struct kube_config *config = selection->config;
    if (!identity->pod_uid)
        return !config->namespaces && !config->selector;
    if (config->api &&
        (!identity->labels || identity->is_opted_out || !has_labels(selection, identity->labels)))
        return false;
    if (!identity->namespace)
        return pod_selection_accepts_all(selection);
    return (!config->namespaces || is_listed(config->namespaces, identity->namespace)) &&
           !is_listed(config->excluded_namespaces, identity->namespace);
}

bool pod_selection_accepts_all(const struct pod_selection *selection)
{
    const struct kube_config *config = selection->config;
    return !config->api && !config->namespaces && !config->excluded_namespaces;
}

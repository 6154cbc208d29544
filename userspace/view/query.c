#include "view/query.h"

#include "base/clock.h"

#define LIST(name, field)                                                                          \
    {                                                                                              \
        name, offsetof(struct filter_terms, field)                                                 \
    }

static const struct {
    const char *name;
    size_t offset;
} lists[] = {
    LIST("run", runs),          LIST("host", hosts),           LIST("pid", pids),
    LIST("process", processes), LIST("thread", threads),       LIST("container", containers),
    LIST("pod", pods),          LIST("namespace", namespaces), LIST("tag", tags),
    LIST("label", labels),      LIST("focus", focus),          LIST("ignore", ignore),
};

static char ***list_at(const struct filter_terms *terms, size_t index)
{
    return (char ***)((char *)terms + lists[index].offset);
}

bool query_read(const struct http_request *request, struct filter_terms *terms, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const char *text = http_request_argument(request, lists[i].name);
        *list_at(terms, i) = text && *text ? g_strsplit(text, "\n", -1) : NULL;
    }
    terms->runs = terms->runs ?: g_strdupv((char *[]){"all", NULL});
    terms->since = (char *)http_request_argument(request, "since");
    terms->until = (char *)http_request_argument(request, "until");
    const char *measure = http_request_argument(request, "measure") ?: measure_choices[MEASURE_CPU];
    for (terms->measure = 0; terms->measure < MEASURES; terms->measure++) {
        if (g_str_equal(measure, measure_choices[terms->measure]))
            return true;
    }
    return fail_usage(error, "'%s' is not a measure", measure);
}

void query_clear(struct filter_terms *terms)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(list_at(terms, i), g_strfreev);
}

static void append(GString *query, const char *name, const char *value)
{
    g_string_append_printf(query, "%s%s=", query->len ? "&" : "", name);
    g_string_append_uri_escaped(query, value, NULL, FALSE);
}

static void append_time(GString *query, const char *name, int64_t time)
{
    g_autofree char *seconds = g_strdup_printf("%.3f", (double)time / SECOND);
    append(query, name, seconds);
}

char *query_write(const struct filter_terms *terms, GError **error)
{
    AUTO(filter) filter = filter_new(terms, error);
    if (!filter)
        return NULL;
    GString *query = g_string_new(NULL);
    if (terms->since)
        append_time(query, "since", filter->span.since);
    if (terms->until)
        append_time(query, "until", filter->span.until);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *values = *list_at(terms, i) ? g_strjoinv("\n", *list_at(terms, i)) : NULL;
        if (values)
            append(query, lists[i].name, values);
    }
    if (terms->measure != MEASURE_CPU)
        append(query, "measure", measure_choices[terms->measure]);
    return g_string_free(query, FALSE);
}

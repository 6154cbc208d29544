#include "cli/filter_options.h"

#include "base/array.h"
#include "base/log.h"
#include "base/text.h"

#define FIELD(name) offsetof(struct filter_terms, name)

const struct option_group range_options = {
    "Selection",
    (const struct option[]){
        {"since", 0, OPTION_TEXT, FIELD(since), "TIME",
         "from this time on: 10m (ago), 03:12, yesterday 03:12, 2026-01-31 03:12 or RFC 3339"},
        {"until", 0, OPTION_TEXT, FIELD(until), "TIME", "up to this time"},
        {"run", 0, OPTION_LIST, FIELD(runs), "RUN[,RUN]",
         "these runs: the start of an id, latest (or last), previous or all"},
        {"pid", 'p', OPTION_LIST, FIELD(pids), "PID[,PID]", "only these processes",
         .splits_at_spaces = true},
        {0},
    },
};

const struct option_group filter_options = {
    "Filters",
    (const struct option[]){
        {"process", 0, OPTION_LIST, FIELD(processes), "NAME[,NAME]",
         "only processes with one of these names"},
        {"thread", 0, OPTION_LIST, FIELD(threads), "NAME[,NAME]",
         "only these threads, by name or id"},
        {"container", 0, OPTION_LIST, FIELD(containers), "NAME[,NAME]",
         "only these containers, by name or id"},
        {"pod", 0, OPTION_LIST, FIELD(pods), "NAME[,NAME]", "only these pods"},
        {"namespace", 0, OPTION_LIST, FIELD(namespaces), "NAME[,NAME]",
         "only these Kubernetes namespaces"},
        {"host", 0, OPTION_LIST, FIELD(hosts), "NAME[,NAME]", "only these hosts"},
        {"tag", 0, OPTION_REPEATED, FIELD(tags), "KEY=VALUE",
         "only what has this tag, on its process or its sample"},
        {"label", 0, OPTION_REPEATED, FIELD(labels), "NAME", "only stacks inside this label"},
        {"focus", 0, OPTION_REPEATED, FIELD(focus), "PATTERN",
         "only stacks through a function that holds this text or regular expression"},
        {"ignore", 0, OPTION_REPEATED, FIELD(ignore), "PATTERN",
         "no stack through such a function"},
        {0},
    },
};

const struct option_group measure_options = {
    "Measure",
    (const struct option[]){
        {"measure", 'm', OPTION_CHOICE, FIELD(measure), "WHAT",
         "cpu (default); wall: CPU and waits; alloc: bytes allocated; live: bytes not freed",
         .choices = measure_choices},
        {0},
    },
};

const struct option_group data_options = {
    "Input",
    (const struct option[]){
        {"data", 0, OPTION_TEXT, offsetof(struct reading_settings, data), "DIR",
         "the same as DATA"},
        {0},
    },
};

const char *const *reading_paths(const struct reading_settings *settings,
                                 const struct invocation *invocation)
{
    return (const char *const *)(*invocation->operands ? invocation->operands : settings->data);
}

void reading_check_measure(const struct selection *selection)
{
    if (selection->filter->measure == MEASURE_CPU)
        return;
    bool is_time = measure_is_time(selection->filter->measure);
    const char *needed = is_time ? "wall" : "alloc";
    ARRAY_FOREACH (const struct window_entry, entry, selection->windows) {
        AUTO(profile) summary = reader_read_summary(entry);
        const char *list =
            summary ? profile_get_fact(summary, FACT_CONFIGURATION, FACT_FEATURES) : NULL;
        g_auto(GStrv) features = text_split_list(list ?: needed);
        if (g_strv_contains((const char *const *)features, needed))
            return;
    }
    log_warning("no %s were recorded; that takes --features +%s", is_time ? "waits" : "allocations",
                needed);
}

struct selection *reading_select(const struct reading_settings *settings,
                                 const struct invocation *invocation, GError **error)
{
    /* A wrong call is reported before missing data. */
    AUTO(filter) checked = filter_new(&settings->terms, error);
    AUTO(reader) reader = checked ? reader_open(reading_paths(settings, invocation), error) : NULL;
    struct selection *selection = reader ? selection_new(reader, &settings->terms, error) : NULL;
    if (selection)
        reading_check_measure(selection);
    return selection;
}

#include "view/report.h"

#include "cli/filter_options.h"
#include "cli/finishing.h"
#include "cli/results.h"

struct report_settings {
    struct reading_settings reading;
    struct report_options report;
    struct finishing_settings naming;
};

#define FIELD(name) offsetof(struct report_settings, report.name)

static const struct option_group options = {
    "Instead of the top functions",
    (const struct option[]){
        {"tree", 't', OPTION_FLAG, FIELD(tree), .help = "the call tree, from the outermost caller"},
        {"inverted", 'i', OPTION_FLAG, FIELD(inverted),
         .help = "the call tree, from each leaf to its callers"},
        {"min", 0, OPTION_PERCENT, FIELD(least_share), "PERCENT",
         "leave lighter calls out of a tree (0.5%)"},
        {"by", 'b', OPTION_LIST, FIELD(groups), "KEY[,KEY]",
         "group by process, pid, thread, tid, container, pod, namespace, host, run, label or a "
         "tag's key; also in a tree, and for markers by a field's key"},
        {"markers", 0, OPTION_FLAG, FIELD(markers), .help = "markers, with count and percentiles"},
        {"lines", 'l', OPTION_TEXT, FIELD(lines), "FUNCTION", "the hot lines of a function"},
        {0},
    },
};

static void set_defaults(void *settings)
{
    ((struct report_settings *)settings)->report =
        (struct report_options){.limit = -1, .least_share = 0.5};
}

static bool report(const struct report_settings *settings, const struct invocation *invocation,
                   GError **error)
{
    const struct report_options *asked = &settings->report;
    if ((asked->tree || asked->inverted) + asked->markers + !!asked->lines > 1)
        return fail_usage(error, "choose only one of a tree, --markers and --lines");
    if (asked->lines && asked->groups)
        return fail_usage(error, "--lines does not go with --by");
    AUTO(finishing) naming = finishing_new(&settings->naming, invocation->caller, error);
    AUTO(selection)
    selection = naming ? reading_select(&settings->reading, invocation, error) : NULL;
    if (!selection)
        return false;
    finishing_name_windows(naming, selection);
    AUTO(results) results = results_open("-", NULL, error);
    return results && report_write(results->out, selection, asked, error) &&
           results_finish(results, error);
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    return report(settings, invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command report_command = {
    .name = "report",
    .usage = "[DATA] [options]",
    .summary = "Print where the time went",
    .details = READING_DETAILS "\nExamples:\n"
                               "  cprof report --since 03:10 --until 03:15 --by pod\n"
                               "  cprof report --process nginx --focus malloc --inverted\n",
    .settings_size = sizeof(struct report_settings),
    .set_defaults = set_defaults,
    .groups = {{&options},
               {&table_options, offsetof(struct report_settings, report)},
               {&naming_options, offsetof(struct report_settings, naming)},
               READING_GROUPS},
    .run = run,
};

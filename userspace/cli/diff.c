#include "view/diff.h"

#include "base/log.h"
#include "cli/filter_options.h"
#include "cli/finishing.h"
#include "cli/results.h"
#include "export/format.h"

#define RANGE_MARK ".."

struct diff_settings {
    struct reading_settings reading;
    struct report_options table;
    struct finishing_settings naming;
    int scale; /* enum diff_scale; negative unless given, as is the next */
    double fail_above;
    char *output;
};

#define FIELD(name) offsetof(struct diff_settings, name)

static const struct option_group options = {
    "Comparison",
    (const struct option[]){
        {"scale", 0, OPTION_CHOICE, FIELD(scale), "HOW",
         "none: amounts as they are (default); time: as if both lasted equally long (default for "
         "time ranges); share: as if both totals were equal",
         .choices = (const char *const[]){"none", "time", "share", NULL}},
        {"fail-above", 0, OPTION_PERCENT, FIELD(fail_above), "PERCENT",
         "exit with 1 if the whole or one function grew, beyond noise, by more of the old total"},
        {"output", 'o', OPTION_TEXT, FIELD(output), "FILE",
         "also write a differential flame graph: FILE.svg or FILE.html"},
        {0},
    },
};

static void set_defaults(void *settings)
{
    *(struct diff_settings *)settings =
        (struct diff_settings){.table.limit = -1, .scale = -1, .fail_above = -1};
}

static bool is_path(const char *operand)
{
    return strchr(operand, '/') || g_file_test(operand, G_FILE_TEST_EXISTS);
}

static bool is_range(const char *operand)
{
    return !is_path(operand) && strstr(operand, RANGE_MARK);
}

static bool is_run(const char *operand)
{
    return g_regex_match_simple("^([0-9a-f]{1,8}|latest|last|previous|all)$", operand,
                                G_REGEX_CASELESS, 0);
}

static bool add_side(struct call_tree *tree, enum side side, char *operand, const char *const *data,
                     struct filter_terms terms, struct finishing *naming, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(operand, RANGE_MARK, 2);
    char *only[] = {operand, NULL};
    if (is_range(operand)) {
        terms.since = *g_strstrip(ends[0]) ? ends[0] : NULL;
        terms.until = *g_strstrip(ends[1]) ? ends[1] : NULL;
    } else if (!is_path(operand) && is_run(operand)) {
        terms.runs = only;
    } else {
        data = (const char *const *)only;
    }
    AUTO(reader) reader = reader_open(data, error);
    AUTO(selection) selection = reader ? selection_new(reader, &terms, error) : NULL;
    if (selection) {
        finishing_name_windows(naming, selection);
        reading_check_measure(selection);
    }
    if (selection && report_gather(selection, tree, side, NULL, error))
        return true;
    g_prefix_error(error, "the %s side: ", side == SIDE_OLD ? "old" : "new");
    return false;
}

static bool write_picture(struct call_tree *tree, const char *path, const struct file_owner *owner,
                          bool is_page, GError **error)
{
    AUTO(results) picture = results_open(path, owner, error);
    if (!picture)
        return false;
    if (is_page)
        flame_write_page(picture->out, tree, NULL);
    else
        flame_write_svg(picture->out, tree);
    if (!results_finish(picture, error))
        return false;
    log_info("wrote %s", path);
    return true;
}

static bool diff(const struct diff_settings *settings, const struct invocation *invocation,
                 GError **error)
{
    guint count = g_strv_length(invocation->operands);
    if (count > 2 || (count == 1 && !is_path(invocation->operands[0])))
        return fail_usage(error, "give OLD and NEW, or one data folder for its last two runs");
    if (count < 2 && settings->reading.terms.runs)
        return fail_usage(error, "name the runs as OLD and NEW, without --run");
    bool gzip = false;
    const struct export_format *format =
        settings->output ? export_format_of_path(settings->output, &gzip) : NULL;
    bool is_page = format && format->write == html_write;
    if (settings->output && (gzip || !(is_page || (format && format->write == svg_write))))
        return fail_usage(error, "-o: the name must end in .svg or .html");
    char **sides = count == 2 ? invocation->operands : (char *[]){"previous", "latest"};
    const char *const *data = count == 2 ? (const char *const *)settings->reading.data
                                         : reading_paths(&settings->reading, invocation);
    struct filter_terms terms = settings->reading.terms;
    /* Without processes as roots, a program that was renamed between builds still lines up. */
    AUTO(call_tree) tree = call_tree_new(terms.measure, NULL);
    tree->compares = true;
    AUTO(finishing) naming = finishing_new(&settings->naming, invocation->caller, error);
    if (!naming || !add_side(tree, SIDE_OLD, sides[0], data, terms, naming, error) ||
        !add_side(tree, SIDE_NEW, sides[1], data, terms, naming, error))
        return false;
    int usual = is_range(sides[0]) || is_range(sides[1]) ? SCALE_TIME : SCALE_NONE;
    diff_set_scale(tree, settings->scale < 0 ? usual : settings->scale);
    AUTO(results) results = results_open("-", NULL, error);
    if (!results)
        return false;
    diff_write(results->out, tree, &settings->table);
    return results_finish(results, error) &&
           (!format || write_picture(tree, settings->output, invocation->caller, is_page, error)) &&
           (settings->fail_above < 0 || diff_check(tree, settings->fail_above, error));
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    return diff(settings, invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command diff_command = {
    .name = "diff",
    .usage = "[OLD NEW] [options]",
    .summary = "Compare two runs, folders or time ranges",
    .details =
        "OLD and NEW are each a data folder, a .cprof file, a run, or a range SINCE..UNTIL.\n"
        "Without them, the last two runs are compared.\n\nExamples:\n"
        "  cprof diff 02:00..02:10 03:10..03:20 --pod 'web-*' -o diff.html\n"
        "  cprof diff main.data branch.data --fail-above 5%\n",
    .settings_size = sizeof(struct diff_settings),
    .set_defaults = set_defaults,
    .groups = {{&options},
               {&table_options, FIELD(table)},
               {&naming_options, FIELD(naming)},
               READING_GROUPS},
    .run = run,
};

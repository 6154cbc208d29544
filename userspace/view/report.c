#include "view/report.h"

#include "base/array.h"
#include "base/log.h"
#include "export/json.h"

#define SCREENFUL 30
#define PLACE_WIDTH 20

struct gathering {
    struct call_tree *tree;
    enum side side;
    struct marker_stats *markers;
};

static bool gather_window(void *context, const struct selected *selected, GError **error)
{
    const struct gathering *gathering = context;
    call_tree_add(gathering->tree, gathering->side, selected->window, selected->stacks);
    if (gathering->markers)
        marker_stats_add(gathering->markers, selected->window);
    return true;
}

bool report_gather(const struct selection *selection, struct call_tree *tree, enum side side,
                   struct marker_stats *markers, GError **error)
{
    tree->sides[side].span = selection_span(selection);
    tree->sides[side].duration = selection_duration(selection);
    tree->sides[side].period = selection->period;
    return selection_weigh(selection, call_tree_detail(tree), gather_window,
                           &(struct gathering){tree, side, markers}, error);
}

int64_t report_rows(int64_t limit, bool json)
{
    if (limit < 0 && !json)
        return SCREENFUL;
    return limit > 0 ? limit : INT64_MAX;
}

void report_write_side(struct sink *out, const struct call_tree *tree, enum side which)
{
    const struct call_side *side = &tree->sides[which];
    json_text(out, "measure", measure_choices[tree->measure]);
    json_text(out, "unit", measure_is_time(tree->measure) ? "nanoseconds" : "bytes");
    json_int(out, "total", side->total);
    json_int_if(out, "samples", tree->measure == MEASURE_CPU, flame_samples(side, side->total));
    json_int(out, "since", side->span.since);
    json_int(out, "until", side->span.until);
    json_int(out, "duration", side->duration);
}

#define CALLEE_COLUMNS                                                                             \
    {"kind", NULL, CELL_TEXT}, {"place", NULL, CELL_TEXT}, {NULL, "IN", CELL_TEXT, PLACE_WIDTH},   \
        {"name", "FUNCTION", CELL_TEXT},                                                           \
    {                                                                                              \
        0                                                                                          \
    }

static void fill_callee(union cell *cells, const struct call_tree *tree, uint32_t id)
{
    const struct callee *callee = call_tree_callee(tree, id);
    const char *place = call_tree_text(tree, callee->place);
    cells[0].text = callee_kind_name(callee->kind);
    cells[1].text = place;
    cells[2].text =
        *place || callee->kind == FUNCTION_NATIVE ? report_short_place(place) : cells[0].text;
    cells[3].text = call_tree_text(tree, callee->name);
}

void report_write_functions(struct sheet *sheet, const struct call_tree *tree,
                            const struct branch *branches, uint32_t top, bool by_total)
{
    static const struct sheet_column columns[] = {{NULL, "SELF", CELL_SHARE},
                                                  {"self", "", CELL_AMOUNT},
                                                  {NULL, "TOTAL", CELL_SHARE},
                                                  {"total", "", CELL_AMOUNT},
                                                  CALLEE_COLUMNS};
    g_autoptr(GArray) weights = call_tree_weigh_callees(tree, branches, top);
    call_tree_sort_callees(tree, weights, by_total);
    sheet_begin(sheet, "functions", columns);
    ARRAY_FOREACH (const struct callee_weight, weight, weights) {
        int64_t self = weight->self[SIDE_NEW];
        int64_t total = weight->total[SIDE_NEW];
        union cell cells[G_N_ELEMENTS(columns)] = {{self}, {self}, {total}, {total}};
        fill_callee(cells + 4, tree, weight->callee);
        if (!sheet_row(sheet, cells))
            break;
    }
    sheet_end(sheet);
}

struct listing {
    struct sheet *sheet;
    const struct call_tree *tree;
    const struct branch *branches;
    int64_t least;
    bool is_inverted;
};

static bool is_function(const struct call_tree *tree, uint32_t call)
{
    return call != NONE &&
           call_tree_callee(tree, call_tree_calls(tree)[call].callee)->kind != CALLEE_GROUP;
}

/* An inverted path begins with the function that ran, though its weight lies at its end. */
static int64_t self_of(const struct listing *listing, uint32_t id)
{
    const struct call *call = &call_tree_calls(listing->tree)[id];
    if (!listing->is_inverted)
        return call->self[SIDE_NEW];
    bool is_leaf = is_function(listing->tree, id) && !is_function(listing->tree, call->caller);
    return is_leaf ? listing->branches[id].total[SIDE_NEW] : 0;
}

/* Callers come before their calls. Only a fork indents, so that deep stacks stay on the screen. */
static void list_calls(const struct listing *listing)
{
    const struct branch *branches = listing->branches;
    const struct call *calls = call_tree_calls(listing->tree);
    g_autofree struct {
        int depth;
        int indent;
    } *above = g_malloc0_n(listing->tree->calls.count, sizeof *above);
    for (uint32_t id = branches[NONE].first; id != NONE;) {
        uint32_t caller = calls[id].caller;
        int64_t total = branches[id].total[SIDE_NEW];
        bool is_fork = caller != NONE && total < branches[caller].total[SIDE_NEW];
        above[id].depth = above[caller].depth + 1;
        above[id].indent = listing->sheet->indent = above[caller].indent + 2 * is_fork;
        union cell cells[8] = {{above[caller].depth}, {total}, {total}, {self_of(listing, id)}};
        fill_callee(cells + 4, listing->tree, calls[id].callee);
        bool is_shown = total >= listing->least && sheet_row(listing->sheet, cells);
        uint32_t next = is_shown ? branches[id].first : NONE;
        for (; next == NONE && id != NONE; id = calls[id].caller)
            next = branches[id].next;
        id = next;
    }
}

static void write_tree(struct sheet *sheet, struct call_tree *tree,
                       const struct report_options *options)
{
    static const struct sheet_column columns[] = {{"depth", NULL, CELL_COUNT},
                                                  {NULL, "TOTAL", CELL_SHARE},
                                                  {"total", "", CELL_AMOUNT},
                                                  {"self", "SELF", CELL_AMOUNT},
                                                  CALLEE_COLUMNS};
    if (options->inverted)
        call_tree_invert(tree);
    g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_HEAVIEST_FIRST);
    sheet->rows_left = report_rows(options->limit, true);
    sheet_begin(sheet, "tree", columns);
    int64_t least = (int64_t)((double)sheet->whole * options->least_share / 100);
    list_calls(&(struct listing){sheet, tree, branches, least, options->inverted});
    sheet_end(sheet);
}

static void list_groups(const struct listing *listing, uint32_t caller, guint depth)
{
    const struct call_tree *tree = listing->tree;
    const struct branch *branches = listing->branches;
    for (uint32_t id = branches[caller].first;
         id != NONE && depth < tree->groups->len && listing->sheet->rows_left > 0;
         id = branches[id].next) {
        g_autoptr(GArray) weights = call_tree_weigh_callees(tree, branches, id);
        call_tree_sort_callees(tree, weights, false);
        const struct callee *group = call_tree_callee(tree, call_tree_calls(tree)[id].callee);
        const struct callee *hottest =
            call_tree_callee(tree, g_array_index(weights, struct callee_weight, 0).callee);
        int64_t total = branches[id].total[SIDE_NEW];
        listing->sheet->indent = 2 * (int)depth;
        sheet_row(listing->sheet, (union cell[]){{depth},
                                                 {total},
                                                 {total},
                                                 {.text = call_tree_text(tree, hottest->name)},
                                                 {.text = call_tree_text(tree, group->place)},
                                                 {.text = call_tree_text(tree, group->name)}});
        list_groups(listing, id, depth + 1);
    }
}

static void write_groups(struct sheet *sheet, const struct call_tree *tree, char **groups)
{
    g_autofree char *keys = g_strjoinv(", ", groups);
    g_autofree char *title = g_ascii_strup(keys, -1);
    const struct sheet_column columns[] = {{"depth", NULL, CELL_COUNT},
                                           {NULL, "TOTAL", CELL_SHARE},
                                           {"total", "", CELL_AMOUNT},
                                           {"hottest", "HOTTEST FUNCTION", CELL_TEXT, 32},
                                           {"key", NULL, CELL_TEXT},
                                           {"name", title, CELL_TEXT},
                                           {0}};
    g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_HEAVIEST_FIRST);
    sheet_begin(sheet, "groups", columns);
    list_groups(&(struct listing){sheet, tree, branches}, NONE, 0);
    sheet_end(sheet);
}

static void write_markers(struct sheet *sheet, const struct marker_stats *markers)
{
    static const struct sheet_column columns[] = {
        {"count", "COUNT", CELL_COUNT}, {"total", "TOTAL", CELL_DURATION},
        {"p50", "P50", CELL_DURATION},  {"p90", "P90", CELL_DURATION},
        {"p99", "P99", CELL_DURATION},  {"max", "MAX", CELL_DURATION},
        {"name", "MARKER", CELL_TEXT},  {0}};
    g_autoptr(GArray) stats = marker_stats_list(markers);
    if (!stats->len)
        log_info("no markers were recorded here");
    sheet_begin(sheet, "markers", columns);
    ARRAY_FOREACH (const struct marker_stat, stat, stats) {
        union cell cells[] = {{stat->count}, {stat->total}, {stat->p50},         {stat->p90},
                              {stat->p99},   {stat->max},   {.text = stat->name}};
        for (size_t i = 1; !stat->timed && columns[i].kind == CELL_DURATION; i++)
            cells[i].number = -1;
        sheet_row(sheet, cells);
    }
    sheet_end(sheet);
}

static bool write_body(struct sheet *sheet, struct call_tree *tree,
                       const struct selection *selection, const struct report_options *options,
                       GError **error)
{
    if (options->lines)
        return report_write_lines(sheet, selection, options->lines, error);
    if (options->tree || options->inverted) {
        write_tree(sheet, tree, options);
    } else if (options->groups) {
        write_groups(sheet, tree, options->groups);
    } else {
        g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_UNORDERED);
        report_write_functions(sheet, tree, branches, NONE, options->sort == SORT_TOTAL);
    }
    return true;
}

/* Any word is taken for a tag's key, so a slip would pass unnoticed. */
static void warn_of_unknown_keys(const struct call_tree *tree)
{
    ARRAY_FOREACH (const struct facet, facet, tree->groups) {
        bool is_known = facet->kind != FACET_TAG;
        TABLE_FOREACH (const struct callee, callee, &tree->callees)
            is_known |= callee->kind == CALLEE_GROUP &&
                        g_str_equal(call_tree_text(tree, callee->place), facet->name) &&
                        !g_str_equal(call_tree_text(tree, callee->name), FACET_NONE);
        if (!is_known)
            log_warning("--by: nothing here has a tag '%s'; --help lists the other keys",
                        facet->name);
    }
}

bool report_write(struct sink *out, const struct selection *selection,
                  const struct report_options *options, GError **error)
{
    enum measure measure = selection->filter->measure;
    const char *const *keys = (const char *const *)options->groups;
    AUTO(call_tree) tree = call_tree_new(measure, options->markers ? NULL : keys);
    tree->leaves_only = !options->tree && !options->inverted &&
                        (options->groups || options->markers || options->lines);
    AUTO(marker_stats) markers = options->markers ? marker_stats_new(keys) : NULL;
    if (!report_gather(selection, tree, SIDE_NEW, markers, error))
        return false;
    struct sheet sheet = {out, options->json, measure, tree->sides[SIDE_NEW].total,
                          report_rows(options->limit, options->json)};
    if (!sheet.whole && !markers)
        log_info(measure_is_time(measure) ? "no samples were recorded here"
                                          : "no allocations were recorded here");
    if (sheet.whole)
        warn_of_unknown_keys(tree);
    if (options->json) {
        json_open(out, NULL, '{');
        report_write_side(out, tree, SIDE_NEW);
    } else {
        g_autofree char *heading = flame_describe(tree, SIDE_NEW);
        sink_printf(out, "%s\n\n", heading);
    }
    if (markers)
        write_markers(&sheet, markers);
    else if (!write_body(&sheet, tree, selection, options, error))
        return false;
    if (options->json)
        json_finish(out);
    return true;
}

#include "view/diff.h"

#include "base/array.h"
#include "base/compare.h"
#include "export/json.h"

struct difference {
    const struct callee *callee;
    struct change change;
};

void diff_set_scale(struct call_tree *tree, enum diff_scale scale)
{
    const struct call_side *new = &tree->sides[SIDE_NEW];
    struct call_side *old = &tree->sides[SIDE_OLD];
    if (scale == SCALE_TIME && old->duration && tree->measure != MEASURE_LIVE)
        old->scale *= (double)new->duration / (double)old->duration;
    else if (scale == SCALE_SHARE && old->total)
        old->scale = (double)new->total / (double)old->total;
}

static int64_t growth(struct change change)
{
    return change.new - change.old;
}

static int worst_first(const void *left, const void *right)
{
    struct change a = ((const struct difference *)left)->change;
    struct change b = ((const struct difference *)right)->change;
    return COMPARE(change_is_noise(a), change_is_noise(b)) ?: COMPARE(growth(b), growth(a));
}

static GArray *list_differences(const struct call_tree *tree, bool by_total)
{
    g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_UNORDERED);
    g_autoptr(GArray) weights = call_tree_weigh_callees(tree, branches, NONE);
    GArray *differences = g_array_new(FALSE, FALSE, sizeof(struct difference));
    ARRAY_FOREACH (const struct callee_weight, weight, weights) {
        struct difference row = {call_tree_callee(tree, weight->callee),
                                 call_tree_change(tree, by_total ? weight->total : weight->self)};
        if (row.change.old || row.change.new)
            g_array_append_val(differences, row);
    }
    g_array_sort(differences, worst_first);
    return differences;
}

static struct change total_change(const struct call_tree *tree)
{
    return call_tree_change(tree,
                            (int64_t[]){tree->sides[SIDE_NEW].total, tree->sides[SIDE_OLD].total});
}

static double percent_of(int64_t part, int64_t whole)
{
    return 100.0 * (double)part / (double)MAX(whole, 1);
}

static void write_heading(struct sink *out, const struct call_tree *tree)
{
    g_autofree char *old = flame_describe(tree, SIDE_OLD);
    g_autofree char *new = flame_describe(tree, SIDE_NEW);
    struct change total = total_change(tree);
    sink_printf(out, "old: %s\nnew: %s\n", old, new);
    if (tree->sides[SIDE_OLD].scale != 1)
        sink_printf(out, "old amounts are scaled by %.3g\n", tree->sides[SIDE_OLD].scale);
    if (total.old)
        sink_printf(out, "in all: %+.1f%%%s\n", percent_of(growth(total), total.old),
                    change_is_noise(total) ? ", within noise" : "");
    sink_char(out, '\n');
}

static void write_json_heading(struct sink *out, const struct call_tree *tree)
{
    json_open(out, NULL, '{');
    for (enum side side = 0; side < SIDES; side++) {
        json_open(out, side == SIDE_NEW ? "new" : "old", '{');
        report_write_side(out, tree, side);
        json_double(out, "scale", tree->sides[side].scale);
        json_close(out, '}');
    }
    json_int(out, "change", growth(total_change(tree)));
    json_bool(out, "noise", change_is_noise(total_change(tree)));
}

void diff_write(struct sink *out, const struct call_tree *tree,
                const struct report_options *options)
{
    static const struct sheet_column columns[] = {
        {"change", "CHANGE", CELL_CHANGE}, {NULL, "OF ALL", CELL_SHARE},
        {"old", "OLD", CELL_AMOUNT},       {"new", "NEW", CELL_AMOUNT},
        {"noise", "noise", CELL_FLAG, 5},  {"kind", NULL, CELL_TEXT},
        {"name", "FUNCTION", CELL_TEXT},   {0}};
    struct change total = total_change(tree);
    struct sheet sheet = {out, options->json, tree->measure, total.old ?: total.new,
                          report_rows(options->limit, options->json)};
    (options->json ? write_json_heading : write_heading)(out, tree);
    g_autoptr(GArray) differences = list_differences(tree, options->sort == SORT_TOTAL);
    sheet_begin(&sheet, "functions", columns);
    ARRAY_FOREACH (const struct difference, row, differences) {
        struct change change = row->change;
        sheet_row(&sheet, (union cell[]){{growth(change)},
                                         {growth(change)},
                                         {change.old},
                                         {change.new},
                                         {change_is_noise(change)},
                                         {.text = callee_kind_name(row->callee->kind)},
                                         {.text = call_tree_text(tree, row->callee->name)}});
    }
    sheet_end(&sheet);
    if (options->json)
        json_finish(out);
}

static bool check_growth(const char *name, struct change change, int64_t whole, double percent,
                         GError **error)
{
    double grown = percent_of(growth(change), whole);
    return change_is_noise(change) || grown <= percent ||
           fail(error, "%s grew by %.1f%% of the old total, which is above %g%%", name, grown,
                percent);
}

bool diff_check(const struct call_tree *tree, double percent, GError **error)
{
    struct change total = total_change(tree);
    if (!total.old || !total.new)
        return fail(error, "the %s side is empty, so there is nothing to judge",
                    total.old ? "new" : "old");
    g_autoptr(GArray) differences = list_differences(tree, false);
    const struct difference *worst = &g_array_index(differences, struct difference, 0);
    return check_growth(call_tree_text(tree, worst->callee->name), worst->change, total.old,
                        percent, error) &&
           check_growth("the whole", total, total.old, percent, error);
}

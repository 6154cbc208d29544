/* Totals, orders and other shapes of a call tree. */
#include <math.h>

#include "base/compare.h"
#include "profile/call_tree.h"

/* Chance alone takes one difference in 370 further than this. */
#define NOISE_DEVIATIONS 3

struct ordering {
    const struct call_tree *tree;
    const struct branch *branches;
    bool by_total;
};

static int compare_names(const struct call_tree *tree, uint32_t a, uint32_t b)
{
    return strcmp(call_tree_text(tree, call_tree_callee(tree, a)->name),
                  call_tree_text(tree, call_tree_callee(tree, b)->name))
               ?: COMPARE(a, b);
}

static int compare_calls(const void *left, const void *right, void *context)
{
    const struct ordering *order = context;
    const struct call *calls = call_tree_calls(order->tree);
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int by_total = COMPARE(order->branches[b].total[SIDE_NEW], order->branches[a].total[SIDE_NEW]);
    return order->by_total && by_total
               ? by_total
               : compare_names(order->tree, calls[a].callee, calls[b].callee);
}

static void sort_calls(struct branch *branches, uint32_t caller, struct ordering *order,
                       GArray *ids)
{
    g_array_set_size(ids, 0);
    for (uint32_t id = branches[caller].first; id != NONE; id = branches[id].next)
        g_array_append_val(ids, id);
    g_array_sort_with_data(ids, compare_calls, order);
    uint32_t *link = &branches[caller].first;
    for (guint i = 0; i < ids->len; i++) {
        *link = g_array_index(ids, uint32_t, i);
        link = &branches[*link].next;
    }
    *link = NONE;
}

struct branch *call_tree_branches(const struct call_tree *tree, enum branch_order order)
{
    const struct call *calls = call_tree_calls(tree);
    struct branch *branches = g_new0(struct branch, tree->calls.count);
    for (uint32_t id = tree->calls.count - 1; id > 0; id--) {
        struct branch *caller = &branches[calls[id].caller];
        for (enum side side = 0; side < SIDES; side++) {
            branches[id].total[side] += calls[id].self[side];
            caller->total[side] += branches[id].total[side];
        }
        branches[id].next = caller->first;
        caller->first = id;
    }
    struct ordering ordering = {tree, branches, order == BRANCHES_HEAVIEST_FIRST};
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t id = 0; id < tree->calls.count && order != BRANCHES_UNORDERED; id++) {
        if (branches[branches[id].first].next != NONE)
            sort_calls(branches, id, &ordering, ids);
    }
    return branches;
}

struct weighing {
    struct callee_weight weight;
    uint32_t depth; /* how often it is on the present path */
};

GArray *call_tree_weigh_callees(const struct call_tree *tree, const struct branch *branches,
                                uint32_t top)
{
    const struct call *calls = call_tree_calls(tree);
    struct table seen;
    table_init(&seen, sizeof(struct weighing), sizeof(uint32_t));
    for (uint32_t id = branches[top].first; id != NONE;) {
        struct weighing *row = table_intern_row(&seen, &(struct weighing){{calls[id].callee}});
        for (enum side side = 0; side < SIDES; side++) {
            row->weight.self[side] += calls[id].self[side];
            row->weight.total[side] += row->depth ? 0 : branches[id].total[side];
        }
        row->depth++;
        uint32_t next = branches[id].first;
        for (; next == NONE && id != top; id = calls[id].caller) {
            row = table_intern_row(&seen, &(struct weighing){{calls[id].callee}});
            row->depth--;
            next = branches[id].next;
        }
        id = next;
    }
    GArray *weights = g_array_new(FALSE, FALSE, sizeof(struct callee_weight));
    TABLE_FOREACH (const struct weighing, row, &seen) {
        if (call_tree_callee(tree, row->weight.callee)->kind != CALLEE_GROUP)
            g_array_append_val(weights, row->weight);
    }
    table_clear(&seen);
    return weights;
}

static int compare_weights(const void *left, const void *right, void *context)
{
    const struct ordering *order = context;
    const struct callee_weight *a = left;
    const struct callee_weight *b = right;
    int by_self = COMPARE(b->self[SIDE_NEW], a->self[SIDE_NEW]);
    int by_total = COMPARE(b->total[SIDE_NEW], a->total[SIDE_NEW]);
    return (order->by_total ? by_total ?: by_self : by_self ?: by_total)
               ?: compare_names(order->tree, a->callee, b->callee);
}

void call_tree_sort_callees(const struct call_tree *tree, GArray *weights, bool by_total)
{
    g_array_sort_with_data(weights, compare_weights, &(struct ordering){tree, NULL, by_total});
}

static uint32_t extend(struct call_tree *tree, uint32_t caller, uint32_t callee)
{
    return table_intern(&tree->calls, &(struct call){caller, callee});
}

static void add_self(struct call_tree *tree, uint32_t id, const struct call *from)
{
    for (enum side side = 0; side < SIDES; side++)
        call_tree_calls(tree)[id].self[side] += from->self[side];
}

static bool has_self(const struct call *call)
{
    return call->self[SIDE_NEW] || call->self[SIDE_OLD];
}

static bool is_group(const struct call_tree *tree, const struct call *call)
{
    return call_tree_callee(tree, call->callee)->kind == CALLEE_GROUP;
}

void call_tree_invert(struct call_tree *tree)
{
    struct table old = table_take(&tree->calls);
    const struct call *calls = old.rows;
    g_autofree uint32_t *groups = g_new0(uint32_t, old.count);
    for (uint32_t id = 1; id < old.count; id++) {
        uint32_t call = groups[id] = groups[calls[id].caller];
        if (is_group(tree, &calls[id]))
            groups[id] = extend(tree, call, calls[id].callee);
        if (!has_self(&calls[id]))
            continue;
        for (uint32_t at = id; at != NONE && !is_group(tree, &calls[at]); at = calls[at].caller)
            call = extend(tree, call, calls[at].callee);
        add_self(tree, call, &calls[id]);
    }
    table_clear(&old);
}

static int heaviest_first(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)b, *(const int64_t *)a);
}

bool call_tree_limit(struct call_tree *tree, uint32_t most)
{
    if (tree->calls.count <= most)
        return false;
    g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_UNORDERED);
    struct table old = table_take(&tree->calls);
    g_autofree int64_t *weights = g_new(int64_t, old.count);
    for (uint32_t id = 0; id < old.count; id++)
        weights[id] = branches[id].total[SIDE_NEW] + branches[id].total[SIDE_OLD];
    g_autofree int64_t *sorted = g_memdup2(weights, old.count * sizeof *weights);
    qsort(sorted, old.count, sizeof *sorted, heaviest_first);
    uint32_t note = call_tree_name_callee(tree, "[brief calls]", "", FUNCTION_NOTE);
    /* For a call that goes, the nearest caller that stays. */
    g_autofree uint32_t *kept = g_new0(uint32_t, old.count);
    for (uint32_t id = 1; id < old.count; id++) {
        const struct call *call = table_row(&old, id);
        bool stays = weights[id] > sorted[most / 2] || is_group(tree, call);
        bool caller_stays = weights[call->caller] > sorted[most / 2];
        uint32_t caller = kept[call->caller];
        kept[id] = stays ? extend(tree, caller, call->callee) : caller;
        if (has_self(call))
            add_self(tree,
                     extend(tree, stays || caller_stays ? caller : extend(tree, caller, note),
                            call->callee),
                     call);
    }
    table_clear(&old);
    return true;
}

struct change call_tree_change(const struct call_tree *tree, const int64_t amounts[SIDES])
{
    /* Each side's events are counted as a Poisson process. */
    double variance = 0;
    int64_t scaled[SIDES];
    for (enum side each = 0; each < SIDES; each++) {
        const struct call_side *side = &tree->sides[each];
        double event = side->scale * (double)side->total / (double)MAX(side->events, 1);
        scaled[each] = llround((double)amounts[each] * side->scale);
        variance += MAX((double)scaled[each], event) * event;
    }
    return (struct change){scaled[SIDE_OLD], scaled[SIDE_NEW],
                           llround(NOISE_DEVIATIONS * sqrt(variance))};
}

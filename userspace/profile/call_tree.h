/*
 * Weights by path of functions, added up over any number of profiles. It is what reports, flame
 * graphs and comparisons show. Call 0 is the root. A caller has a smaller id than its calls.
 */
#pragma once

#include "base/moment.h"
#include "profile/facet.h"
#include "profile/measure.h"

/* A tree that compares nothing has only the new side. */
enum side {
    SIDE_NEW,
    SIDE_OLD,
    SIDES,
};

/* The kind of what is no function, but a value that events are grouped by. */
#define CALLEE_GROUP FUNCTION_KINDS

struct callee {
    uint32_t name;  /* text */
    uint32_t place; /* text: the library's name, a script's file, or what a group is of */
    uint32_t kind;  /* enum function_kind, or CALLEE_GROUP */
};

struct call {
    uint32_t caller;
    uint32_t callee;
    /* key ends */
    int64_t self[SIDES];
};

struct call_side {
    int64_t total;
    int64_t events;
    int64_t duration; /* of recording */
    int64_t period;
    struct span span;
    double scale; /* what amounts are multiplied by before they are compared */
};

struct call_tree {
    enum measure measure;
    bool compares;    /* then places are left out, since they change between builds */
    bool leaves_only; /* no callers: enough for own weights, and much cheaper under groups */
    struct call_side sides[SIDES];
    GArray *groups; /* of struct facet: the first levels, outermost first */
    struct strings strings;
    struct table callees;
    struct table calls;
    /* With groups, each path is found once for all of them, and then grafted under each. */
    struct table paths;
    struct table grafts;
};

/* `groups` are names of facets, ending in NULL. They are borrowed, and may be NULL. */
struct call_tree *call_tree_new(enum measure measure, const char *const *groups);
void call_tree_free(struct call_tree *tree);
DEFINE_AUTO(call_tree)

/* The least that its groups need. */
enum weighing_detail call_tree_detail(const struct call_tree *tree);
void call_tree_add(struct call_tree *tree, enum side side, const struct profile *profile,
                   const struct weighted_stacks *stacks);
#define BY_PROCESS ((const char *const[]){"process", NULL})
/* A new tree with one whole profile in it. */
struct call_tree *call_tree_of(const struct profile *profile, enum measure measure,
                               const char *const *groups);

/* Nothing can be added after these two. */
/* Below the groups, turns each path round: the leaf first, then its callers. */
void call_tree_invert(struct call_tree *tree);
/* Replaces the lightest paths by a note and their leaf, if there are more than `most` calls. */
bool call_tree_limit(struct call_tree *tree, uint32_t most);

static inline struct call *call_tree_calls(const struct call_tree *tree)
{
    return tree->calls.rows;
}

static inline const struct callee *call_tree_callee(const struct call_tree *tree, uint32_t callee)
{
    return table_row(&tree->callees, callee);
}

static inline const char *call_tree_text(const struct call_tree *tree, uint32_t text)
{
    return strings_entry(&tree->strings, text)->text;
}

uint32_t call_tree_name_callee(struct call_tree *tree, const char *name, const char *place,
                               uint32_t kind);
/* "native", "kernel", "group" and so on. */
const char *callee_kind_name(uint32_t kind);

/* For each call, its weight with all that it calls, and the links that walk the tree. */
struct branch {
    int64_t total[SIDES];
    uint32_t first;
    uint32_t next;
};

enum branch_order {
    BRANCHES_UNORDERED,
    BRANCHES_HEAVIEST_FIRST,
    BRANCHES_BY_NAME,
};

struct branch *call_tree_branches(const struct call_tree *tree, enum branch_order order);

struct callee_weight {
    uint32_t callee;
    int64_t self[SIDES];
    int64_t total[SIDES]; /* a recursive function counts once in a stack */
};

/* Of struct callee_weight, for the functions under a call, in no order. */
GArray *call_tree_weigh_callees(const struct call_tree *tree, const struct branch *branches,
                                uint32_t top);
/* Heaviest first. */
void call_tree_sort_callees(const struct call_tree *tree, GArray *weights, bool by_total);

struct change {
    int64_t old; /* scaled, as are the others */
    int64_t new;
    int64_t noise; /* a smaller difference can come from sampling alone */
};

struct change call_tree_change(const struct call_tree *tree, const int64_t amounts[SIDES]);

static inline bool change_is_noise(struct change change)
{
    return ABS(change.new - change.old) <= change.noise;
}

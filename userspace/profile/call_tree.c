/* Adding profiles to a call tree. */
#include "profile/call_tree.h"

#include "base/array.h"

struct call_tree *call_tree_new(enum measure measure, const char *const *groups)
{
    struct call_tree *tree = g_new0(struct call_tree, 1);
    *tree = (struct call_tree){measure, .sides = {{.scale = 1}, {.scale = 1}}};
    tree->groups = g_array_new(FALSE, FALSE, sizeof(struct facet));
    for (; groups && *groups; groups++) {
        struct facet facet = facet_find(*groups);
        g_array_append_val(tree->groups, facet);
    }
    strings_init(&tree->strings);
    table_init(&tree->callees, sizeof(struct callee), KEY_WHOLE(callee));
    table_init(&tree->calls, sizeof(struct call), KEY_BEFORE(call, self));
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    g_array_unref(tree->groups);
    strings_clear(&tree->strings);
    table_clear(&tree->callees);
    table_clear(&tree->calls);
    g_free(tree);
}

const char *callee_kind_name(uint32_t kind)
{
    static const char *const names[] = {
        [FUNCTION_NATIVE] = "native", [FUNCTION_KERNEL] = "kernel", [FUNCTION_JIT] = "jit",
        [FUNCTION_SCRIPT] = "script", [FUNCTION_LABEL] = "label",   [FUNCTION_WAIT] = "wait",
        [FUNCTION_NOTE] = "note",     [CALLEE_GROUP] = "group",
    };
    return names[kind];
}

uint32_t call_tree_name_callee(struct call_tree *tree, const char *name, const char *place,
                               uint32_t kind)
{
    name = *name ? name : "[unknown]";
    struct callee callee = {strings_intern(&tree->strings, name, strlen(name)),
                            strings_intern(&tree->strings, place, strlen(place)), kind};
    return table_intern(&tree->callees, &callee);
}

/* Where a stack led when it was last placed under a group. */
struct placing {
    uint32_t group;
    uint32_t call;
};

struct adding {
    struct call_tree *tree;
    const struct profile *profile;
    uint32_t *callees;        /* by function */
    struct placing *placings; /* by stack */
    uint32_t *path;
};

static uint32_t find_callee(struct adding *adding, uint32_t frame)
{
    const struct profile *profile = adding->profile;
    uint32_t id = profile_frames(profile)[frame].function;
    if (adding->callees[id] != NONE)
        return adding->callees[id];
    const struct function *function = &profile_functions(profile)[id];
    uint32_t place = function->kind == FUNCTION_SCRIPT
                         ? function->file
                         : profile_libraries(profile)[function->library].name;
    return adding->callees[id] = call_tree_name_callee(
               adding->tree, profile_text(profile, function->name),
               profile_text(profile, adding->tree->compares ? NONE : place), function->kind);
}

static uint32_t place_stack(struct adding *adding, uint32_t group, uint32_t leaf)
{
    const struct stack *stacks = profile_stacks(adding->profile);
    struct placing *placings = adding->placings;
    uint32_t call = group;
    size_t depth = 0;
    /* A sample without a stack gets a nameless frame, as in every other format. */
    for (uint32_t stack = leaf; stack != NONE || !depth; stack = stacks[stack].prefix) {
        if (placings[stack].call != NONE && placings[stack].group == group) {
            call = placings[stack].call;
            break;
        }
        adding->path[depth++] = stack;
    }
    while (depth) {
        uint32_t stack = adding->path[--depth];
        struct call key = {call, find_callee(adding, stacks[stack].frame)};
        /* A path that was new once lies in consecutive rows. */
        struct table *calls = &adding->tree->calls;
        bool is_next = call + 1 < calls->count &&
                       memcmp(table_row(calls, call + 1), &key, KEY_BEFORE(call, self)) == 0;
        call = is_next ? call + 1 : table_intern(calls, &key);
        placings[stack] = (struct placing){group, call};
    }
    return call;
}

static uint32_t place_subject(struct adding *adding, struct subject subject)
{
    struct call_tree *tree = adding->tree;
    uint32_t call = NONE;
    ARRAY_FOREACH (const struct facet, facet, tree->groups) {
        struct facet_buffer buffer;
        const char *value = facet_value(*facet, adding->profile, subject, &buffer);
        value = value ?: facet->kind == FACET_PROCESS ? "" : "[none]";
        struct call key = {call, call_tree_name_callee(tree, value, facet->name, CALLEE_GROUP)};
        call = table_intern(&tree->calls, &key);
    }
    return call;
}

/* The rows of one group are a chain, so that its stacks are placed together, each once. */
struct chain {
    uint32_t group;
    /* key ends */
    uint32_t last_row;
};

struct known_subject {
    struct subject subject;
    /* key ends */
    uint32_t chain;
};

static void chain_rows(struct adding *adding, const struct table *rows, struct table *chains,
                       uint32_t *previous)
{
    const struct profile *profile = adding->profile;
    g_autofree uint32_t *labels = NULL;
    ARRAY_FOREACH (const struct facet, facet, adding->tree->groups) {
        if (facet->kind == FACET_LABEL && !labels)
            labels = facet_labels(profile);
    }
    struct table subjects;
    table_init(&subjects, sizeof(struct known_subject), KEY_BEFORE(known_subject, chain));
    for (uint32_t id = 1; id < rows->count; id++) {
        const struct weighted_stack *row = table_row(rows, id);
        struct known_subject key = {{profile_threads(profile)[row->thread].process, row->thread,
                                     row->tags, labels ? labels[row->stack] : NONE}};
        struct known_subject *known = table_intern_row(&subjects, &key);
        if (known->chain == NONE)
            known->chain =
                table_intern(chains, &(struct chain){place_subject(adding, key.subject)});
        struct chain *chain = table_row(chains, known->chain);
        previous[id] = chain->last_row;
        chain->last_row = id;
    }
    table_clear(&subjects);
}

enum weighing_detail call_tree_detail(const struct call_tree *tree)
{
    ARRAY_FOREACH (const struct facet, facet, tree->groups) {
        if (!facet_is_of_process(*facet))
            return DETAIL_THREADS_AND_TAGS;
    }
    return tree->groups->len ? DETAIL_PROCESSES : DETAIL_STACKS;
}

void call_tree_add(struct call_tree *tree, enum side side, const struct profile *profile,
                   const struct weighted_stacks *stacks)
{
    g_autofree uint32_t *callees = g_new0(uint32_t, profile->functions.count);
    g_autofree struct placing *placings = g_new0(struct placing, profile->stacks.count);
    g_autofree uint32_t *path = g_new(uint32_t, profile->stacks.count);
    g_autofree uint32_t *previous = g_new(uint32_t, stacks->rows.count);
    struct adding adding = {tree, profile, callees, placings, path};
    struct table chains;
    table_init(&chains, sizeof(struct chain), KEY_BEFORE(chain, last_row));
    chain_rows(&adding, &stacks->rows, &chains, previous);
    TABLE_FOREACH (const struct chain, chain, &chains) {
        for (uint32_t id = chain->last_row; id != NONE; id = previous[id]) {
            const struct weighted_stack *row = table_row(&stacks->rows, id);
            uint32_t call = place_stack(&adding, chain->group, row->stack);
            call_tree_calls(tree)[call].self[side] += row->amount;
            tree->sides[side].total += row->amount;
        }
    }
    table_clear(&chains);
    tree->sides[side].events += stacks->events;
}

struct call_tree *call_tree_of(const struct profile *profile, enum measure measure,
                               const char *const *groups)
{
    struct call_tree *tree = call_tree_new(measure, groups);
    AUTO(weighted_stacks) stacks = weighted_stacks_new(profile, measure);
    call_tree_add(tree, SIDE_NEW, profile, stacks);
    struct call_side *side = &tree->sides[SIDE_NEW];
    side->span = (struct span){profile->start, profile->end};
    side->duration = profile->end - profile->start;
    side->period = profile->period;
    return tree;
}

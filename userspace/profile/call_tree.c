/* Adding profiles to a call tree. */
#include "profile/call_tree.h"

#include "base/array.h"

struct path {
    uint32_t caller;
    uint32_t callee;
    /* key ends, which is that of a struct call */
    uint32_t last_group; /* most paths have only one, which spares looking up the graft */
    uint32_t last_call;
};

/* A path under a group's call. Its id is that of the call that it makes. */
struct graft {
    uint32_t group;
    uint32_t path;
};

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
    table_init(&tree->paths, sizeof(struct path), KEY_BEFORE(path, last_group));
    table_init(&tree->grafts, sizeof(struct graft), KEY_WHOLE(graft));
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    g_array_unref(tree->groups);
    strings_clear(&tree->strings);
    table_clear(&tree->callees);
    table_clear(&tree->calls);
    table_clear(&tree->paths);
    table_clear(&tree->grafts);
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

struct adding {
    struct call_tree *tree;
    const struct profile *profile;
    uint32_t *callees; /* by function */
    uint32_t *paths;   /* by stack */
    uint32_t *pending; /* room for the deepest stack */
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

static uint32_t find_path(struct adding *adding, struct table *paths, uint32_t leaf)
{
    const struct stack *stacks = profile_stacks(adding->profile);
    if (adding->tree->leaves_only && adding->paths[leaf] == NONE)
        adding->paths[leaf] =
            table_intern(paths, &(struct call){NONE, find_callee(adding, stacks[leaf].frame)});
    uint32_t path = NONE;
    size_t depth = 0;
    /* A sample without a stack gets a nameless frame, as in every other format. */
    for (uint32_t stack = leaf; stack != NONE || !depth; stack = stacks[stack].prefix) {
        if ((path = adding->paths[stack]) != NONE)
            break;
        adding->pending[depth++] = stack;
    }
    while (depth) {
        uint32_t stack = adding->pending[--depth];
        struct call key = {path, find_callee(adding, stacks[stack].frame)};
        /* A path that was new once lies in consecutive rows. */
        bool is_next = path + 1 < paths->count &&
                       memcmp(table_row(paths, path + 1), &key, KEY_BEFORE(call, self)) == 0;
        path = adding->paths[stack] = is_next ? path + 1 : table_intern(paths, &key);
    }
    return path;
}

static uint32_t graft(struct adding *adding, uint32_t group, uint32_t path)
{
    struct call_tree *tree = adding->tree;
    const struct path *paths = tree->paths.rows;
    uint32_t call = NONE;
    size_t depth = 0;
    for (; path != NONE; path = paths[path].caller) {
        if ((call = table_find(&tree->grafts, &(struct graft){group, path})) != NONE)
            break;
        adding->pending[depth++] = path;
    }
    for (call = call ?: group; depth;) {
        path = adding->pending[--depth];
        table_append(&tree->calls, &(struct call){call, paths[path].callee});
        call = table_intern(&tree->grafts, &(struct graft){group, path});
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
        value = value ?: facet->kind == FACET_PROCESS ? "" : FACET_NONE;
        struct path own = {NONE, call_tree_name_callee(tree, value, facet->name, CALLEE_GROUP)};
        call = graft(adding, call, table_intern(&tree->paths, &own));
    }
    return call;
}

struct known_subject {
    struct subject subject;
    /* key ends */
    uint32_t group;
};

/* Turns each row's path into its call under the row's group. */
static void graft_rows(struct adding *adding, const struct table *rows, uint32_t *places)
{
    const struct profile *profile = adding->profile;
    g_autofree uint32_t *labels = NULL;
    ARRAY_FOREACH (const struct facet, facet, adding->tree->groups) {
        if (facet->kind == FACET_LABEL && !labels)
            labels = facet_labels(profile);
    }
    struct table subjects;
    table_init(&subjects, sizeof(struct known_subject), KEY_BEFORE(known_subject, group));
    for (uint32_t id = 1; id < rows->count; id++) {
        const struct weighted_stack *row = table_row(rows, id);
        struct known_subject key = {{profile_threads(profile)[row->thread].process, row->thread,
                                     row->tags, labels ? labels[row->stack] : NONE}};
        struct known_subject *known = table_intern_row(&subjects, &key);
        known->group = known->group ?: place_subject(adding, key.subject);
        struct path *path = table_row(&adding->tree->paths, places[id]);
        if (path->last_group != known->group)
            path->last_call = graft(adding, known->group, places[id]);
        path->last_group = known->group;
        places[id] = path->last_call;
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
    g_autofree uint32_t *paths = g_new0(uint32_t, profile->stacks.count);
    g_autofree uint32_t *pending = g_new(uint32_t, profile->stacks.count);
    struct adding adding = {tree, profile, callees, paths, pending};

    const struct weighted_stack *rows = stacks->rows.rows;
    g_autofree uint32_t *places = g_new(uint32_t, stacks->rows.count);
    bool has_groups = tree->groups->len;
    for (uint32_t id = 1; id < stacks->rows.count; id++)
        places[id] = find_path(&adding, has_groups ? &tree->paths : &tree->calls, rows[id].stack);
    if (has_groups)
        graft_rows(&adding, &stacks->rows, places);
    for (uint32_t id = 1; id < stacks->rows.count; id++) {
        call_tree_calls(tree)[places[id]].self[side] += rows[id].amount;
        tree->sides[side].total += rows[id].amount;
    }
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

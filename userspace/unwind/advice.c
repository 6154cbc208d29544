#include "unwind/advice.h"

#include "unwind/stack_builder.h"

struct faults {
    uint32_t cut_in;   /* the library of the outermost frame of a cut stack */
    uint32_t nameless; /* the library of the innermost native frame, if that has no name */
    bool is_cut;
};

static bool is_nameless(const struct profile *profile, const struct function *function)
{
    const char *name = profile_text(profile, function->name);
    const char *file = profile_text(profile, profile_libraries(profile)[function->library].name);
    return g_str_has_prefix(name, file) && g_str_has_prefix(name + strlen(file), "+0x");
}

static struct faults *find_faults(const struct profile *profile)
{
    struct faults *all = g_new0(struct faults, profile->stacks.count);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile_stacks(profile)[id];
        const struct function *function =
            &profile_functions(profile)[profile_frames(profile)[stack->frame].function];
        all[id] = all[stack->prefix];
        if (stack->prefix == NONE && function->kind == FUNCTION_NOTE)
            all[id].is_cut = g_str_equal(profile_text(profile, function->name), FRAME_INCOMPLETE);
        if (function->kind == FUNCTION_NATIVE)
            all[id].nameless = is_nameless(profile, function) ? function->library : NONE;
        if (function->kind == FUNCTION_NATIVE && all[id].is_cut)
            all[id].cut_in = function->library;
        if (function->kind != FUNCTION_NOTE && function->kind != FUNCTION_LABEL)
            all[id].is_cut = false;
    }
    return all;
}

static char *cure_for(const struct profile *profile, const struct library *library)
{
    const char *path = profile_text(profile, library->path);
    if (!g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/usr/local/"))
        return g_strdup("give --debug-dir a folder with its debug file or an unstripped copy");
    /* A package's name cannot be told from its files' names. */
    return g_strdup_printf("install the debug package for %s, or use --debuginfod", path);
}

static void add_tallies(struct profile *profile, uint32_t id, int64_t cut, int64_t nameless,
                        const char *problem)
{
    const struct library *library = &profile_libraries(profile)[id];
    const char *name = profile_text(profile, library->name);
    g_autofree char *cure = cure_for(profile, library);
    g_autofree char *of_names = problem
                                    ? g_strdup_printf("no names in %s: %s", name, problem)
                                    : g_strdup_printf("%s is stripped of names; %s", name, cure);
    g_autofree char *of_stacks =
        problem
            ? g_strdup_printf("stacks are cut in %s: %s", name, problem)
            : g_strdup_printf("stacks are cut in %s; build it with -fasynchronous-unwind-tables "
                              "or -fno-omit-frame-pointer",
                              name);
    profile_add_tally(profile, TALLY_ADVICE, of_names, nameless);
    profile_add_tally(profile, TALLY_ADVICE, of_stacks, cut);
}

void advice_add(struct profile *profile, GHashTable *problems)
{
    g_autofree struct faults *faults = find_faults(profile);
    g_autofree int64_t *cut = g_new0(int64_t, profile->libraries.count);
    g_autofree int64_t *nameless = g_new0(int64_t, profile->libraries.count);
    TABLE_FOREACH (const struct sample, sample, &profile->samples) {
        cut[faults[sample->stack].cut_in]++;
        nameless[faults[sample->stack].nameless]++;
    }
    for (uint32_t id = 1; id < profile->libraries.count; id++) {
        if (cut[id] || nameless[id])
            add_tallies(profile, id, cut[id], nameless[id],
                        g_hash_table_lookup(problems, GUINT_TO_POINTER(id)));
    }
}

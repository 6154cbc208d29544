#include "probe/sites.h"

#include "base/array.h"
#include "base/text.h"
#include "probe/allocators.h"
#include "probe/operand.h"

#define RECORDS_PROBE "cprof:records_v1"
/* Each site is slow to attach and to detach. */
#define SITES_OF_PROBE_MAX 64

static const struct spec_probe records_probe = {
    RECORDS_PROBE,
    {{NULL, 0, FIELD_INTEGER}, {NULL, 1, FIELD_INTEGER}, {NULL, 2, FIELD_INTEGER}},
    3};

const char **sites_wanted_functions(const struct probe_wishes *wishes, const char *path)
{
    GPtrArray *names = g_ptr_array_new();
    ARRAY_FOREACH (const struct spec, spec, wishes->specs) {
        for (int side = 0; side < 2 && spec_matches_file(spec, path); side++) {
            if (spec->probes[side].name)
                g_ptr_array_add(names, spec->probes[side].name);
        }
    }
    if (wishes->allocations)
        allocators_want_functions(names);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}

static bool add_site(GArray *sites, const struct probe_point *point, const struct spec_probe *probe,
                     uint32_t role, GError **error)
{
    struct probe_site site = {
        .module_distance = point->semaphore_distance,
        .role = role,
        .operand_count = probe->argument_count,
        .wants_backtrace = probe->wants_backtrace,
        .is_function_entry = !point->operands,
    };
    for (unsigned i = 0; i < probe->argument_count; i++) {
        const struct spec_argument *argument = &probe->arguments[i];
        struct operand *operand = &site.operands[i];
        if (!operand_find(point->operands, argument->index, operand, error))
            return false;
        operand->is_text = argument->format <= FIELD_NAME;
        site.has_text |= operand->is_text;
        if (argument->size) {
            operand->size = argument->size;
            operand->is_signed = argument->is_signed;
        }
    }
    struct uprobe_plan planned = {point->offset, point->semaphore_offset, site};
    g_array_append_val(sites, planned);
    return true;
}

static bool fail_to_find(const struct probe_points *points, const char *name, GError **error)
{
    struct suggestion suggestion = {name};
    ARRAY_FOREACH (const struct probe_point, point, points->points) {
        const char *colon = strchr(point->name, ':');
        if (point->operands && colon)
            suggestion_consider(&suggestion, strchr(name, ':') ? point->name : colon + 1);
    }
    return suggestion.best ? fail(error, "no such probe; did you mean '%s'?", suggestion.best)
                           : fail(error, "no such function or static probe");
}

static bool add_probe(GArray *sites, const struct probe_points *points,
                      const struct spec_probe *probe, uint32_t role, GError **error)
{
    guint before = sites->len;
    /* A static probe wins over a function of its name. */
    for (int is_static = 1; is_static >= 0 && sites->len == before; is_static--) {
        ARRAY_FOREACH (const struct probe_point, point, points->points) {
            if ((point->operands != NULL) == is_static &&
                spec_probe_matches(probe, point->name, is_static) &&
                !add_site(sites, point, probe, role, error))
                return false;
        }
    }
    if (sites->len - before > SITES_OF_PROBE_MAX)
        return fail(error, "it stands in more than %d places", SITES_OF_PROBE_MAX);
    return sites->len > before || fail_to_find(points, probe->name, error);
}

/* A start without its end, or an end without its start, would mislead. */
static bool add_spec(GArray *sites, const struct probe_points *points, const struct spec *spec,
                     unsigned index, GError **error)
{
    guint before = sites->len;
    for (unsigned side = 0; side < 2 && spec->probes[side].name; side++) {
        if (!add_probe(sites, points, &spec->probes[side], spec_role(index, side), error)) {
            g_array_set_size(sites, before);
            g_prefix_error(error, "%s:%s: ", spec->file, spec->probes[side].name);
            return false;
        }
    }
    return true;
}

bool sites_plan(GArray *sites, const struct probe_points *points, const struct probe_wishes *wishes,
                const char *path, uint64_t *matched, GError **error)
{
    if (wishes->markers && !add_probe(sites, points, &records_probe, ROLE_RECORDS, NULL))
        g_array_set_size(sites, 0);
    if (wishes->allocations)
        allocators_plan(sites, points);
    bool all_met = true;
    for (unsigned i = 0; wishes->markers && i < wishes->specs->len; i++) {
        const struct spec *spec = &g_array_index(wishes->specs, struct spec, i);
        if (!spec_matches_file(spec, path))
            continue;
        *matched |= UINT64_C(1) << i;
        all_met &= add_spec(sites, points, spec, i, all_met ? error : NULL);
    }
    return all_met;
}

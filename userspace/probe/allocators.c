#include "probe/allocators.h"

#include "base/array.h"
#include "capture/uprobes.h"

static const struct allocator_function {
    const char *name;
    enum allocator_call call;
    bool has_own_new; /* elsewhere, operator new calls malloc */
} functions[] = {
    {"malloc", ALLOCATOR_MALLOC},
    {"valloc", ALLOCATOR_MALLOC},
    {"calloc", ALLOCATOR_CALLOC},
    {"realloc", ALLOCATOR_REALLOC},
    {"memalign", ALLOCATOR_MEMALIGN},
    {"aligned_alloc", ALLOCATOR_MEMALIGN},
    {"posix_memalign", ALLOCATOR_POSIX_MEMALIGN},
    {"free", ALLOCATOR_FREE},
    {"mallocx", ALLOCATOR_MALLOC, .has_own_new = true},
    {"rallocx", ALLOCATOR_REALLOC},
    {"dallocx", ALLOCATOR_FREE},
    {"sdallocx", ALLOCATOR_FREE},
    {"tc_malloc", ALLOCATOR_MALLOC, .has_own_new = true},
    {"_Znwm", ALLOCATOR_NEW},
    {"_Znam", ALLOCATOR_NEW},
};

void allocators_want_functions(GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        g_ptr_array_add(names, (char *)functions[i].name);
}

static const struct allocator_function *function_at(const struct probe_point *point)
{
    for (size_t i = 0; !point->operands && i < G_N_ELEMENTS(functions); i++) {
        if (g_str_equal(point->name, functions[i].name))
            return &functions[i];
    }
    return NULL;
}

void allocators_plan(GArray *plans, const struct probe_points *points)
{
    bool has_own_new = false;
    ARRAY_FOREACH (const struct probe_point, point, points->points)
        has_own_new |= function_at(point) && function_at(point)->has_own_new;
    g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
    ARRAY_FOREACH (const struct probe_point, point, points->points) {
        const struct allocator_function *function = function_at(point);
        if (!function || (function->call == ALLOCATOR_NEW && !has_own_new) ||
            !g_hash_table_add(offsets, GSIZE_TO_POINTER(point->offset)))
            continue;
        struct uprobe_plan plan = {point->offset, .site.is_function_entry = true,
                                   .allocator = function->call};
        g_array_append_val(plans, plan);
    }
}

#include "runtime/memo.h"

/* A few megabytes for each process. */
#define FUNCTIONS_MAX 16384
#define SITES_MAX 32768

void memo_init(struct memo *memo)
{
    *memo = (struct memo){g_hash_table_new_full(NULL, NULL, NULL, script_function_free),
                          g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void memo_clear(struct memo *memo)
{
    g_hash_table_unref(memo->functions);
    g_hash_table_unref(memo->sites);
}

bool memo_trim(struct memo *memo)
{
    bool is_full = g_hash_table_size(memo->functions) > FUNCTIONS_MAX;
    if (is_full || g_hash_table_size(memo->sites) > SITES_MAX)
        g_hash_table_remove_all(memo->sites);
    if (is_full)
        g_hash_table_remove_all(memo->functions);
    return is_full;
}

struct script_function *memo_add_function(struct memo *memo, uint64_t key,
                                          struct script_function *function)
{
    g_hash_table_insert(memo->functions, GSIZE_TO_POINTER(key), function);
    return function;
}

const struct site *memo_add_site(struct memo *memo, uint64_t key, const struct site *site)
{
    struct site *copy =
        g_memdup2(site, offsetof(struct site, frames) + site->count * sizeof *site->frames);
    g_hash_table_insert(memo->sites, GSIZE_TO_POINTER(key), copy);
    return copy;
}

bool site_push(struct site *site, struct script_function *function, uint32_t line,
               struct script_category *category)
{
    if (!function || site->count == INLINED_MAX)
        return false;
    site->frames[site->count++] = (struct script_frame){function, category, line};
    return true;
}

void site_add_frames(const struct site *site, struct runtime_stack *stack, uint32_t native,
                     enum script_place place)
{
    for (uint32_t i = 0; i < site->count; i++) {
        struct script_frame frame = site->frames[i];
        frame.inline_depth = site->count - 1 - i;
        frame.native = native;
        frame.place = place;
        runtime_stack_add(stack, frame);
    }
}

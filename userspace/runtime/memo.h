/* What was read from a process, by keys that no other code at the same address can have. */
#pragma once

#include "runtime/stack.h"

#define INLINED_MAX 64

/* The frames that one address stands for, innermost first. Their place is left open. */
struct site {
    uint32_t count;
    struct script_frame frames[INLINED_MAX];
};

struct memo {
    GHashTable *functions;
    GHashTable *sites;
};

void memo_init(struct memo *memo);
void memo_clear(struct memo *memo);
/* Forgets all once it holds too much, and then returns true. No pointer into it may be in use. */
bool memo_trim(struct memo *memo);

static inline struct script_function *memo_function(const struct memo *memo, uint64_t key)
{
    return g_hash_table_lookup(memo->functions, GSIZE_TO_POINTER(key));
}

static inline const struct site *memo_site(const struct memo *memo, uint64_t key)
{
    return g_hash_table_lookup(memo->sites, GSIZE_TO_POINTER(key));
}

/* Takes over the function and returns it. The key must be new. */
struct script_function *memo_add_function(struct memo *memo, uint64_t key,
                                          struct script_function *function);
/* Returns its copy. */
const struct site *memo_add_site(struct memo *memo, uint64_t key, const struct site *site);

/* Returns false without a function, or without room. */
bool site_push(struct site *site, struct script_function *function, uint32_t line,
               struct script_category *category);
void site_add_frames(const struct site *site, struct runtime_stack *stack, uint32_t native,
                     enum script_place place);

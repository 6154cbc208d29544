#include "runtime/jit/code_map.h"

/* Some 30 MiB. Past it, new code still drops what it overlaps, but gets no name. */
#define CODES_MAX 131072
#define REPLACED_MAX 256

static int compare(const void *left, const void *right, void *unused)
{
    const struct jit_code *a = left;
    const struct jit_code *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static void free_code(void *pointer)
{
    struct jit_code *code = pointer;
    g_clear_pointer(&code->function, script_function_free);
    g_free(code);
}

void code_map_init(struct code_map *map)
{
    *map = (struct code_map){g_tree_new_full(compare, NULL, free_code, NULL)};
}

void code_map_clear(struct code_map *map)
{
    g_tree_unref(map->present);
    g_queue_clear_full(&map->replaced, free_code);
}

const struct jit_code *code_map_find(const struct code_map *map, uint64_t start, uint64_t end)
{
    return g_tree_lookup(map->present, &(struct jit_code){start, end});
}

const struct jit_code *code_map_at(const struct code_map *map, uint64_t address, int64_t time)
{
    const struct jit_code *code = code_map_find(map, address, address + 1);
    if (code && code->since <= time)
        return code;
    for (const GList *link = map->replaced.head; link; link = link->next) {
        code = link->data;
        if (code->until <= time)
            break;
        if (address >= code->start && address < code->end && code->since <= time)
            return code;
    }
    return NULL;
}

void code_map_add(struct code_map *map, struct jit_code code, int64_t replaced_at)
{
    for (struct jit_code *old;
         code.start < code.end && (old = g_tree_lookup(map->present, &code));) {
        g_tree_steal(map->present, old);
        old->until = replaced_at;
        g_queue_push_head(&map->replaced, old);
        if (map->replaced.length > REPLACED_MAX)
            free_code(g_queue_pop_tail(&map->replaced));
    }
    struct jit_code *copy = g_memdup2(&code, sizeof code);
    if (code.start < code.end && code.function && g_tree_nnodes(map->present) < CODES_MAX)
        g_tree_insert(map->present, copy, copy);
    else
        free_code(copy);
}

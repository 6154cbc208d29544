/* Named ranges of generated code, in which later ones replace earlier ones. */
#pragma once

#include "runtime/function.h"

struct jit_code {
    uint64_t start;
    uint64_t end;
    int64_t since; /* monotonic; what ran there earlier may have been other code */
    struct script_function *function;
    int64_t until; /* once it has been replaced */
};

struct code_map {
    GTree *present;
    GQueue replaced; /* the last few, for samples whose stacks took longer to finish */
};

void code_map_init(struct code_map *map);
void code_map_clear(struct code_map *map);

/* Any present code that overlaps the range, or NULL. */
const struct jit_code *code_map_find(const struct code_map *map, uint64_t start, uint64_t end);
/* The code that is known to have been there at that time, or NULL. */
const struct jit_code *code_map_at(const struct code_map *map, uint64_t address, int64_t time);
/* Takes over the function, which may be NULL. What it overlaps was there until `replaced_at`. */
void code_map_add(struct code_map *map, struct jit_code code, int64_t replaced_at);

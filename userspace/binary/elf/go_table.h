/* The table of functions that every Go program keeps for its own tracebacks, from Go 1.18 on. */
#pragma once

#include "binary/binary.h"
#include "binary/elf/elf_file.h"

enum go_function_flag {
    GO_TOP_FRAME = 1,
    GO_WRITES_SP = 2,
};

struct go_function {
    const struct go_table *table;
    uint64_t record; /* the address of its row */
    const char *name;
    struct range range;
    uint8_t flags;
};

/* In the order of addresses. The name may be NULL. */
bool go_function_at(struct elf_file *file, uint64_t index, struct go_function *function);
bool go_find_function(struct elf_file *file, uint64_t address, struct go_function *function);
/* How far the stack pointer is below where it was on entry, and over which range. */
bool go_stack_depth(const struct go_function *function, uint64_t address, int32_t *depth,
                    struct range *range);
/* Fills an empty array of struct source_frame: the function, then those inlined into it. */
void go_source_frames(const struct go_function *function, uint64_t address, GArray *frames);

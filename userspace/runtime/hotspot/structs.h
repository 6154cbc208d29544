/* VMStructs: the tables in which HotSpot describes its own types. */
#pragma once

#include "runtime/runtime.h"

/* What binary_find_exports must be asked for structs_read. */
extern const char *const structs_symbols[];
extern const size_t structs_symbol_count;

/*
 * From "Type::field" to its offset or, if it is static, its address; and from "Type" to its size.
 * It is empty while the tables cannot be read.
 */
GHashTable *structs_read(struct target *target, const struct exports *exports, uint64_t bias);

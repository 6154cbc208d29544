/* Asking the kernel about itself. */
#pragma once

#include <stdint.h>

#include "base/auto.h"
#include "base/error.h"

struct query;

struct query *query_new(GError **error);
void query_free(struct query *query);
DEFINE_AUTO(query)

struct kernel_symbol {
    const char *name;   /* NULL if the kernel has none for the address */
    const char *module; /* NULL in the kernel proper */
};

/* The text lasts until the next call. */
struct kernel_symbol query_kernel_symbol(struct query *query, uint64_t address);

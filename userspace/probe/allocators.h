/* The functions through which glibc, musl, jemalloc and tcmalloc hand out memory. */
#pragma once

#include "binary/probes/probes.h"

/* Adds the names to look for. */
void allocators_want_functions(GPtrArray *names);
/* Appends a struct uprobe_plan for each of them that the file has. */
void allocators_plan(GArray *plans, const struct probe_points *points);

/* Which of a file's probe points are wanted, and what the kernel side is to do at each. */
#pragma once

#include "binary/probes/probes.h"
#include "capture/uprobes.h"
#include "probe/spec.h"

struct probe_wishes {
    const GArray *specs;
    bool markers; /* those of cprof.h, and the specs */
    bool allocations;
    bool is_every_process; /* nothing narrows the target */
};

/* The names to look for among the file's functions. Free only the array. */
const char **sites_wanted_functions(const struct probe_wishes *wishes, const char *path);

/*
 * Appends struct uprobe_plan rows, and sets a bit in `matched` for each spec that names the file.
 * If one of those cannot be met it fails, having added all that can.
 */
bool sites_plan(GArray *sites, const struct probe_points *points, const struct probe_wishes *wishes,
                const char *path, uint64_t *matched, GError **error);

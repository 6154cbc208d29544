/* Which of a file's probe points are wanted, and what the kernel side is to do at each. */
#pragma once

#include "binary/probes/probes.h"
#include "probe/spec.h"

struct planned_site {
    uint64_t offset;
    uint64_t semaphore_offset;
    struct probe_site site;
};

/* The names to look for among the file's functions. Free only the array. */
const char **sites_wanted_functions(const GArray *specs, const char *path);

/*
 * Appends struct planned_site rows, and sets a bit in `matched` for each spec that names the file.
 * If one of those cannot be met it fails, having added all that can.
 */
bool sites_plan(GArray *sites, const struct probe_points *points, const GArray *specs,
                const char *path, uint64_t *matched, GError **error);

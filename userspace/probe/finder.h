/*
 * Finds probes in the files that processes map, and keeps them attached while a target has them.
 * It reads /proc and waits for files and for the kernel, so it belongs to a thread of its own.
 */
#pragma once

#include "binary/binary.h"
#include "capture/tasks.h"
#include "probe/sites.h"
#include "process/address_space.h"

struct finder;

/* The specs must outlast it. */
struct finder *finder_new(struct capture *capture, struct task_lister *tasks,
                          const struct probe_wishes *wishes);
void finder_free(struct finder *finder);

/* Looks at all processes that may be targets. */
void finder_scan(struct finder *finder);
void finder_see_mapping(struct finder *finder, uint32_t pid, const struct mapping *mapping);
/* With a `parent_pid` of 0 the process has begun another program. */
void finder_see_start(struct finder *finder, uint32_t pid, uint32_t parent_pid);
/* For a file that the process is about to map. Returns its dynamic linker's path, or NULL. */
char *finder_expect(struct finder *finder, uint32_t pid, const char *path);

/* Acts on what it has seen. Call it about once a second too, while finder_is_busy. */
void finder_review(struct finder *finder);
bool finder_is_busy(const struct finder *finder);

/* The first thing to go wrong since the last call, or NULL. */
GError *finder_take_problem(struct finder *finder);
/* A bit for each spec whose file has been seen. */
uint64_t finder_matched_specs(const struct finder *finder);
struct binary_reader_cost finder_cost(struct finder *finder);

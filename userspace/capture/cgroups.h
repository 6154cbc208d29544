/* The cgroups that the kernel side has met, by the ids that records carry. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct cgroups;

/* The descriptors of the maps `known_cgroups` and `cgroup_news`. */
struct cgroups *cgroups_new(int known_fd, int news_fd, GError **error);
void cgroups_free(struct cgroups *cgroups);

/* Of a very deep cgroup, `path` holds only the end. */
typedef void cgroup_taker(void *context, uint64_t id, const char *path);

/* Hands over those met since the last call. Each is there before its first record. */
void cgroups_take_new(struct cgroups *cgroups, cgroup_taker *take, void *context);
/* The tasks of a skipped cgroup are dropped before any unwinding. */
void cgroups_skip(struct cgroups *cgroups, uint64_t id, bool skip);
/* If it is met again, it will be new again. */
void cgroups_forget(struct cgroups *cgroups, uint64_t id);

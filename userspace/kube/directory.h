/* The cgroups that have been met: who is in each, and whether it is profiled. */
#pragma once

#include <stdint.h>

#include "kube/selection.h"

struct directory;

struct directory_entry {
    uint64_t id;
    struct identity identity;
    bool is_accepted;
    int64_t last_used; /* monotonic, as are all times here */
    int64_t next_lookup;
    int64_t lookup_delay;
};

struct directory_observer {
    void *context;
    void (*decided)(void *context, uint64_t id, bool is_accepted);
    void (*forgotten)(void *context, uint64_t id);
};

struct directory *directory_new(const struct kube_config *config,
                                const struct directory_observer *observer, GError **error);
void directory_free(struct directory *directory);

void directory_add(struct directory *directory, uint64_t id, const char *cgroup_path);
/* NULL for one that was not added, or is forgotten. It is a GRcBox: acquire it to keep it. */
struct directory_entry *directory_find(struct directory *directory, uint64_t id);
void directory_entry_release(void *entry);
bool directory_accepts_unknown(const struct directory *directory);

/* Takes in what has become known, and forgets what has long been idle. */
void directory_update(struct directory *directory, int64_t now);
/* Looks once more for the names that it lacks. */
void directory_complete(struct directory *directory, struct directory_entry *entry);

struct directory_stats {
    unsigned pods;
    unsigned cgroups;
    unsigned skipped;
    bool is_connected;
};

struct directory_stats directory_stats(const struct directory *directory);

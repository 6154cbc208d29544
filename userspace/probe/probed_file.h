/* A file that has wanted probes, the processes that map it, and what is attached for them. */
#pragma once

#include "capture/uprobes.h"
#include "probe/sites.h"
#include "process/file.h"

struct probed_file;

/* Takes over the descriptor and `sites`, an array of struct uprobe_plan. */
struct probed_file *probed_file_new(int fd, const char *path, GArray *sites);
/* Its uprobes go into `detached`, for uprobes_detach_all. */
void probed_file_free(struct probed_file *file, GPtrArray *detached);

/* These two return whether probed_file_update now has work to do. */
bool probed_file_add_user(struct probed_file *file, uint32_t pid, uint64_t start, uint64_t end,
                          uint64_t offset);
bool probed_file_inherit(struct probed_file *file, uint32_t pid, uint32_t parent_pid);
/* The process runs another program now. */
void probed_file_forget_user(struct probed_file *file, uint32_t pid);

struct probe_review {
    struct uprobes *uprobes;
    GHashTable *targets;   /* a struct record for each pid */
    bool is_every_process; /* nothing narrows the target */
    GPtrArray *detached;
};

/* Attaches for users that are targets, and detaches for those that are gone. False when unused. */
bool probed_file_update(struct probed_file *file, const struct probe_review *review,
                        GError **error);

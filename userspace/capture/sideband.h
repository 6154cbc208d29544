/* One CPU's perf buffer of forks, execs, mappings and exits. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum change_kind {
    CHANGE_FORK, /* a new process; new threads are not reported */
    CHANGE_EXEC,
    CHANGE_MAP,               /* of executable memory */
    CHANGE_EXIT,              /* of a thread */
    CHANGE_KERNEL_CODE_ADDED, /* a BPF program or a trampoline, in [start, end) */
    CHANGE_KERNEL_CODE_REMOVED,
    CHANGE_LOST, /* `lost` changes found no room */
};

struct change {
    enum change_kind kind;
    int64_t time;
    uint32_t pid;
    uint32_t tid;
    uint32_t parent_pid;
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    uint64_t inode_generation;
    uint64_t lost;
    const char *name; /* of the program, the mapped file or the kernel code */
};

struct sideband {
    int fd;
    struct perf_event_mmap_page *page; /* NULL while closed */
    uint64_t position;
    uint64_t next_position;
    struct change change;
    void *unwrapped;
};

#define SIDEBAND_SIZE ((size_t)128 * 1024)

bool sideband_open(struct sideband *sideband, int cpu, GError **error);
void sideband_close(struct sideband *sideband);

/* The oldest change not yet passed, or NULL. It stays valid until the next call. */
const struct change *sideband_peek(struct sideband *sideband);

static inline void sideband_pass(struct sideband *sideband)
{
    sideband->position = sideband->next_position;
}

void sideband_release(struct sideband *sideband);

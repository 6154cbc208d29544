/* Attaching uprobes. These calls can wait for a file system, so they are not for the loop. */
#pragma once

#include "bpf/allocations.h"
#include "bpf/probes.h"
#include "capture/capture.h"

#define UPROBE_EVERY_PROCESS 0

struct uprobes;

/* Each set of programs is loaded when it is first attached. */
struct uprobes *uprobes_new(struct capture *capture);
/* Every uprobe must have been freed. */
void uprobes_free(struct uprobes *uprobes);

struct uprobe_plan {
    uint64_t offset;
    uint64_t semaphore_offset; /* or 0 */
    struct probe_site site;
    enum allocator_call allocator; /* if set, only `site.is_function_entry` matters */
};

struct uprobe;

/* `fd` is the file's; O_PATH is enough. */
struct uprobe *uprobe_attach(struct uprobes *uprobes, int fd, const struct uprobe_plan *plan,
                             uint32_t pid, GError **error);
/* Frees the array and the uprobes in it. Each waits for the kernel, so they do that side by side.
 */
void uprobes_detach_all(GPtrArray *attached);

/* Tells the kernel side of a struct cprof_module that was in use before its probe was attached. */
void uprobes_add_module(struct uprobes *uprobes, const struct record *process, uint64_t address);
/* Forgets the sampled blocks of every program that is not among these struct task_entry. */
void uprobes_forget_blocks(struct uprobes *uprobes, const GArray *living);

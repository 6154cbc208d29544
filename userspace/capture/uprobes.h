/* Attaching uprobes. These calls can wait for a file system, so they are not for the loop. */
#pragma once

#include "bpf/probes.h"
#include "capture/capture.h"

#define UPROBE_EVERY_PROCESS 0

struct uprobes;

struct uprobes *uprobes_new(struct capture *capture, GError **error);
/* Every uprobe must have been freed. */
void uprobes_free(struct uprobes *uprobes);
DEFINE_AUTO(uprobes)

struct uprobe_place {
    int fd; /* of the file; O_PATH is enough */
    uint64_t offset;
    uint64_t semaphore_offset; /* or 0 */
};

struct uprobe;

struct uprobe *uprobe_attach(struct uprobes *uprobes, const struct uprobe_place *place,
                             const struct probe_site *site, uint32_t pid, GError **error);
/* Frees the array and the uprobes in it. Each waits for the kernel, so they do that side by side.
 */
void uprobes_detach_all(GPtrArray *attached);

/* Tells the kernel side of a struct cprof_module that was in use before its probe was attached. */
void uprobes_add_module(struct uprobes *uprobes, const struct record *process, uint64_t address);

#include "capture/sideband.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "base/fd.h"
#include "capture/perf.h"

/* The layouts that perf_event_open(2) gives. Each record ends in its time. */
struct task_event {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_event {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

struct mmap_event {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char name[];
};

struct ksymbol_event {
    struct perf_event_header header;
    uint64_t start;
    uint32_t length;
    uint16_t type, flags;
    char name[];
};

struct lost_event {
    struct perf_event_header header;
    uint64_t id, lost;
};

bool sideband_open(struct sideband *sideband, int cpu, GError **error)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .ksymbol = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = SIDEBAND_SIZE / 4,
    };
    auto_fd int fd = perf_open(attributes, cpu, error);
    if (fd < 0)
        return false;
    void *page =
        mmap(NULL, getpagesize() + SIDEBAND_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return fail_errno(error,
                          "cannot map a perf buffer (is kernel.perf_event_mlock_kb used up?)");
    *sideband = (struct sideband){.fd = g_steal_fd(&fd), .page = page};
    return true;
}

void sideband_close(struct sideband *sideband)
{
    if (!sideband->page)
        return;
    munmap(sideband->page, getpagesize() + SIDEBAND_SIZE);
    close(sideband->fd);
    g_free(sideband->unwrapped);
    *sideband = (struct sideband){0};
}

static const struct perf_event_header *event_at_position(struct sideband *sideband)
{
    const uint8_t *data = (const uint8_t *)sideband->page + sideband->page->data_offset;
    size_t offset = sideband->position % SIDEBAND_SIZE;
    const struct perf_event_header *header = (const void *)(data + offset);
    size_t before_end = SIDEBAND_SIZE - offset;
    if (header->size <= before_end)
        return header;
    sideband->unwrapped = g_realloc(sideband->unwrapped, header->size);
    memcpy(mempcpy(sideband->unwrapped, header, before_end), data, header->size - before_end);
    return sideband->unwrapped;
}

/* Returns false for an event that is of no use. A task outside our PID namespace has pid 0. */
static bool decode(const struct perf_event_header *header, struct change *change)
{
    const struct task_event *task = (const void *)header;
    const struct comm_event *comm = (const void *)header;
    const struct mmap_event *map = (const void *)header;
    const struct ksymbol_event *symbol = (const void *)header;
    switch (header->type) {
    case PERF_RECORD_FORK:
        *change = (struct change){CHANGE_FORK, .pid = task->pid, .parent_pid = task->parent_pid};
        return task->pid && task->pid == task->tid;
    case PERF_RECORD_EXIT:
        *change = (struct change){CHANGE_EXIT, .pid = task->pid, .tid = task->tid};
        return task->pid;
    case PERF_RECORD_COMM:
        *change = (struct change){CHANGE_EXEC, .pid = comm->pid, .name = comm->name};
        return comm->pid && header->misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_MMAP2:
        *change = (struct change){CHANGE_MAP, .pid = map->pid, .tid = map->tid, .name = map->name};
        change->start = map->start;
        change->end = map->start + map->length;
        change->offset = map->offset;
        /* Some kernels give us a build id in their place when another profiler asks for that. */
        if (!(header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
            change->device = makedev(map->major, map->minor);
            change->inode = map->inode;
            change->inode_generation = map->inode_generation;
        }
        return map->pid;
    case PERF_RECORD_KSYMBOL:
        *change = (struct change){CHANGE_KERNEL_CODE_ADDED, .name = symbol->name};
        if (symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
            change->kind = CHANGE_KERNEL_CODE_REMOVED;
        change->start = symbol->start;
        change->end = symbol->start + symbol->length;
        return true;
    case PERF_RECORD_LOST:
        *change = (struct change){CHANGE_LOST, .lost = ((const struct lost_event *)header)->lost};
        return true;
    default:
        return false;
    }
}

const struct change *sideband_peek(struct sideband *sideband)
{
    while (sideband->page &&
           sideband->position < __atomic_load_n(&sideband->page->data_head, __ATOMIC_ACQUIRE)) {
        const struct perf_event_header *header = event_at_position(sideband);
        sideband->next_position = sideband->position + header->size;
        if (decode(header, &sideband->change)) {
            sideband->change.time = ((const int64_t *)header)[header->size / sizeof(int64_t) - 1];
            return &sideband->change;
        }
        sideband_pass(sideband);
    }
    return NULL;
}

void sideband_release(struct sideband *sideband)
{
    if (sideband->page && sideband->page->data_tail != sideband->position)
        __atomic_store_n(&sideband->page->data_tail, sideband->position, __ATOMIC_RELEASE);
}

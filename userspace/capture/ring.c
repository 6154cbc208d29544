#include "capture/ring.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/fd.h"

bool ring_open(struct ring *ring, size_t size, GError **error)
{
    size_t page = getpagesize();
    auto_fd int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "cprof_ring", 0, 0, size, NULL);
    if (fd < 0)
        return fail_errno(error, "cannot create a BPF ring of %zu KiB", size / 1024);
    void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (consumer == MAP_FAILED)
        return fail_errno(error, "cannot map a BPF ring");
    void *producer = mmap(NULL, page + 2 * size, PROT_READ, MAP_SHARED, fd, (off_t)page);
    if (producer == MAP_FAILED) {
        munmap(consumer, page);
        return fail_errno(error, "cannot map a BPF ring");
    }
    *ring = (struct ring){
        .fd = g_steal_fd(&fd),
        .size = size,
        .consumed = consumer,
        .produced = producer,
        .data = (const uint8_t *)producer + page,
    };
    return true;
}

void ring_close(struct ring *ring)
{
    if (!ring->size)
        return;
    munmap(ring->consumed, getpagesize());
    munmap((void *)ring->produced, getpagesize() + 2 * ring->size);
    close(ring->fd);
    *ring = (struct ring){0};
}

const struct record *ring_peek(struct ring *ring)
{
    while (ring->size && ring->position < __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE)) {
        const uint8_t *header = ring->data + (ring->position & (ring->size - 1));
        uint32_t length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
        if (length & BPF_RINGBUF_BUSY_BIT)
            break;
        uint32_t size = length & ~BPF_RINGBUF_DISCARD_BIT;
        ring->next_position = ring->position + ((BPF_RINGBUF_HDR_SZ + size + 7) & ~7U);
        if (size == length)
            return (const struct record *)(header + BPF_RINGBUF_HDR_SZ);
        ring_pass(ring);
    }
    return NULL;
}

void ring_release(struct ring *ring)
{
    if (ring->size && *ring->consumed != ring->position)
        __atomic_store_n(ring->consumed, ring->position, __ATOMIC_RELEASE);
}

size_t ring_used(const struct ring *ring)
{
    return ring->size ? __atomic_load_n(ring->produced, __ATOMIC_RELAXED) - *ring->consumed : 0;
}

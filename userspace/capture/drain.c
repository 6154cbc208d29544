#include "capture/drain.h"

/*
 * No slack is needed for events that are still being written when a drain begins. What a sample
 * depends on, such as a mapping, was in a buffer before the thread could run the code.
 */

struct source {
    int64_t time; /* of the next event, which is one of the two */
    const struct record *record;
    const struct change *change;
    struct cpu *cpu;
};

static bool peek(struct source *source, bool is_ring, int64_t until)
{
    if (is_ring) {
        source->record = ring_peek(&source->cpu->ring);
        source->time = source->record ? (int64_t)source->record->time : until;
    } else {
        source->change = sideband_peek(&source->cpu->sideband);
        source->time = source->change ? source->change->time : until;
    }
    return source->time < until;
}

static void sift_down(struct source *heap, size_t count, size_t at)
{
    struct source moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].time < heap[child].time;
        if (moved.time <= heap[child].time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

void drain_cpus(struct cpus *cpus, int64_t until, const struct drain_handlers *handlers)
{
    g_autofree struct source *heap = g_new(struct source, 2 * (size_t)cpus->count);
    size_t count = 0;
    for (int i = 0; i < 2 * cpus->count; i++) {
        heap[count] = (struct source){.cpu = &cpus->each[i / 2]};
        count += peek(&heap[count], i % 2, until);
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);

    while (count) {
        bool is_ring = heap->record;
        if (is_ring) {
            handlers->record(handlers->context, heap->record);
            ring_pass(&heap->cpu->ring);
        } else {
            handlers->change(handlers->context, heap->change);
            sideband_pass(&heap->cpu->sideband);
        }
        if (!peek(heap, is_ring, until))
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }

    handlers->finish(handlers->context);
    for (int i = 0; i < cpus->count; i++) {
        ring_release(&cpus->each[i].ring);
        sideband_release(&cpus->each[i].sideband);
    }
}

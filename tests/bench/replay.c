/*
 * Linked into cprof with --wrap=drain_cpus. It keeps the host's own samples as patterns, and hands
 * the agent the stream that REPLAY_CPUS busy CPUs with 20,000 threads would give. At the end it
 * prints how many samples that were, and the seconds that making them took.
 */
#include <linux/bpf.h>
#include <stdio.h>

#include "base/clock.h"
#include "capture/drain.h"
#include "capture/record.h"

#define PERIOD (SECOND / 97)
#define THREADS 20000
#define THREADS_IN_PROCESS 40
#define FIRST_PID 100000
#define PATTERNS_MAX 20000
#define RING_BYTES ((size_t)1 << 20)

void __real_drain_cpus(struct cpus *cpus, int64_t until, const struct drain_handlers *handlers);
void __wrap_drain_cpus(struct cpus *cpus, int64_t until, const struct drain_handlers *handlers);

static const struct drain_handlers *agent;
static GPtrArray *patterns;
static struct cpus *made_up;
static int64_t made_until, making_time, sample_count;

static void keep_pattern(void *context, const struct record *record)
{
    if (record->end == WALK_WHOLE && record->table_version && patterns->len < PATTERNS_MAX &&
        g_str_has_prefix(record->process_name, "redis-server"))
        g_ptr_array_add(patterns, g_memdup2(record, record_size(record)));
    agent->record(context, record);
}

static void report(void)
{
    printf("%ld %f\n", sample_count, (double)making_time / SECOND);
}

static void make_up_host(int64_t now)
{
    int count = (int)strtol(g_getenv("REPLAY_CPUS"), NULL, 10);
    made_up = g_malloc0(sizeof *made_up + count * sizeof *made_up->each);
    made_up->count = count;
    for (int i = 0; i < count; i++)
        made_up->each[i].ring = (struct ring){.size = RING_BYTES,
                                              .consumed = g_new0(uint64_t, 1),
                                              .produced = g_new0(uint64_t, 1),
                                              .data = g_malloc(RING_BYTES)};
    for (uint32_t pid = FIRST_PID; pid < FIRST_PID + THREADS; pid += THREADS_IN_PROCESS) {
        struct change fork = {CHANGE_FORK, now, pid,
                              .parent_pid = ((struct record *)patterns->pdata[0])->pid};
        agent->change(agent->context, &fork);
    }
    made_until = now;
    atexit(report);
}

static void fill_ring(struct ring *ring, int64_t until)
{
    size_t used = 0;
    for (int64_t time = made_until + g_random_int_range(0, PERIOD); time < until; time += PERIOD) {
        const struct record *pattern = patterns->pdata[g_random_int() % patterns->len];
        uint32_t size = record_size(pattern);
        if (used + BPF_RINGBUF_HDR_SZ + size > RING_BYTES)
            break;
        uint8_t *header = memcpy((uint8_t *)ring->data + used, &size, sizeof size);
        struct record *record = memcpy(header + BPF_RINGBUF_HDR_SZ, pattern, size);
        uint32_t thread = g_random_int() % THREADS;
        record->time = time;
        record->tid = FIRST_PID + thread;
        record->pid = record->tid - thread % THREADS_IN_PROCESS;
        used += BPF_RINGBUF_HDR_SZ + size;
        sample_count++;
    }
    ring->position = *ring->consumed = 0;
    *(uint64_t *)ring->produced = used;
}

void __wrap_drain_cpus(struct cpus *cpus, int64_t until, const struct drain_handlers *handlers)
{
    agent = handlers;
    patterns = patterns ?: g_ptr_array_new();
    __real_drain_cpus(cpus, until,
                      &(struct drain_handlers){handlers->context, keep_pattern, handlers->change,
                                               handlers->finish});
    if (!made_up && patterns->len)
        make_up_host(until);
    if (!made_up || until <= made_until)
        return;
    int64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < made_up->count; i++)
        fill_ring(&made_up->each[i].ring, until);
    made_until = until;
    making_time += clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    __real_drain_cpus(made_up, until, handlers);
}

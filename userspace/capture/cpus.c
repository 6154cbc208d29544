#include "capture/cpus.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"
#include "capture/perf.h"

#define HOTPLUG_CHECK_INTERVAL SECOND

static bool watch(struct cpus *cpus, int fd, GError **error)
{
    /* Edge-triggered, because a BPF ring is "readable" whenever it is not empty. */
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    return epoll_ctl(cpus->wakeup_fd, EPOLL_CTL_ADD, fd, &event) == 0 ||
           fail_errno(error, "cannot watch a buffer");
}

static bool open_ring(struct cpus *cpus, int index, GError **error)
{
    struct ring *ring = &cpus->each[index].ring;
    return ring->size || (ring_open(ring, cpus->ring_size, error) && watch(cpus, ring->fd, error));
}

/* One call for all, since each update of a map of maps waits for a grace period. */
static bool publish_rings(struct cpus *cpus, GError **error)
{
    g_autofree uint32_t *indexes = g_new(uint32_t, cpus->count);
    g_autofree int *fds = g_new(int, cpus->count);
    uint32_t count = 0;
    for (int i = 0; i < cpus->count; i++) {
        indexes[count] = i;
        fds[count] = cpus->each[i].ring.fd;
        count += cpus->each[i].ring.size != 0;
    }
    return bpf_map_update_batch(cpus->rings_fd, indexes, fds, &count, NULL) == 0 ||
           fail_errno(error, "cannot hand the rings to the kernel");
}

static void take_down(struct cpu *cpu)
{
    fd_clear(&cpu->timer_fd);
    sideband_close(&cpu->sideband);
}

/* Succeeds without a timer on a CPU that is offline. */
static bool bring_up(struct cpus *cpus, int index, GError **error)
{
    struct cpu *cpu = &cpus->each[index];
    struct perf_event_attr attributes = {
        .type = cpus->event.name ? cpus->event.type : PERF_TYPE_SOFTWARE,
        .config = cpus->event.name ? cpus->event.config : PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = cpus->event.name ? cpus->event.period : SECOND,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .exclude_idle = 1,
    };
    g_autoptr(GError) refusal = NULL;
    auto_fd int fd = perf_open(attributes, index, &refusal);
    if (fd < 0 && errno == ENODEV)
        return true;
    if (fd < 0 && (errno == ENOENT || errno == EOPNOTSUPP) && cpus->event.name)
        return fail(
            error,
            "this machine cannot sample on %s; virtual machines seldom have hardware counters",
            cpus->event.name);
    if (fd < 0) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, cpus->program_fd) != 0)
        return fail_errno(error, "cannot attach the sampler to CPU %d", index);
    sideband_close(&cpu->sideband);
    if (!open_ring(cpus, index, error) || !sideband_open(&cpu->sideband, index, error) ||
        !watch(cpus, cpu->sideband.fd, error))
        return false;
    cpu->timer_fd = g_steal_fd(&fd);
    cpu->timer_age = 0;
    return true;
}

struct cpus *cpus_new(int program_fd, int rings_fd, size_t ring_size,
                      const struct sampled_event *event, GError **error)
{
    int count = libbpf_num_possible_cpus();
    AUTO(cpus) cpus = g_malloc0(sizeof *cpus + count * sizeof *cpus->each);
    *cpus = (struct cpus){
        .wakeup_fd = epoll_create1(EPOLL_CLOEXEC),
        .rings_fd = rings_fd,
        .program_fd = program_fd,
        .ring_size = ring_size,
        .event = *event,
        .count = count,
    };
    for (int i = 0; i < count; i++)
        cpus->each[i].timer_fd = -1;
    for (int i = 0; i < count; i++) {
        if (!bring_up(cpus, i, error))
            return NULL;
    }
    return publish_rings(cpus, error) ? g_steal_pointer(&cpus) : NULL;
}

void cpus_free(struct cpus *cpus)
{
    for (int i = 0; i < cpus->count; i++) {
        take_down(&cpus->each[i]);
        ring_close(&cpus->each[i].ring);
    }
    fd_clear(&cpus->wakeup_fd);
    g_free(cpus);
}

/* Other events keep their own period, which counts events. */
static void restart_timer(const struct cpus *cpus, struct cpu *cpu, int64_t period)
{
    if (cpu->timer_fd < 0)
        return;
    if (period && !cpus->event.name) {
        pace_start(&cpu->pace, period, clock_monotonic());
        ioctl(cpu->timer_fd, PERF_EVENT_IOC_PERIOD, &cpu->pace.period);
    }
    ioctl(cpu->timer_fd, period ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void cpus_set_period(struct cpus *cpus, int64_t period)
{
    cpus->period = period;
    for (int i = 0; i < cpus->count; i++)
        restart_timer(cpus, &cpus->each[i], period);
}

/* A CPU that goes offline, however briefly, kills its events for good. Their clocks then stand. */
static bool timer_runs(struct cpu *cpu)
{
    struct {
        uint64_t count;
        uint64_t running;
    } now;
    if (cpu->timer_fd < 0 || read(cpu->timer_fd, &now, sizeof now) <= 0 ||
        now.running == cpu->timer_age)
        return false;
    cpu->timer_age = now.running;
    return true;
}

static void revive(struct cpus *cpus, int index)
{
    struct cpu *cpu = &cpus->each[index];
    bool had_ring = cpu->ring.size;
    g_autoptr(GError) error = NULL;
    fd_clear(&cpu->timer_fd);
    if (!bring_up(cpus, index, &error) ||
        (!had_ring && cpu->ring.size && !publish_rings(cpus, &error)))
        log_debug("%s", error->message);
    restart_timer(cpus, cpu, cpus->period);
}

void cpus_maintain(struct cpus *cpus, int64_t now)
{
    if (!cpus->period)
        return;
    bool check_hotplug = now >= cpus->next_check;
    if (check_hotplug)
        cpus->next_check = now + HOTPLUG_CHECK_INTERVAL;
    for (int i = 0; i < cpus->count; i++) {
        struct cpu *cpu = &cpus->each[i];
        if (check_hotplug && !timer_runs(cpu))
            revive(cpus, i);
        if (cpu->timer_fd >= 0 && !cpus->event.name && now >= pace_next_change(&cpu->pace)) {
            pace_change(&cpu->pace, clock_monotonic());
            ioctl(cpu->timer_fd, PERF_EVENT_IOC_PERIOD, &cpu->pace.period);
        }
    }
}

void cpus_clear_wakeups(struct cpus *cpus)
{
    struct epoll_event events[64];
    while (epoll_wait(cpus->wakeup_fd, events, G_N_ELEMENTS(events), 0) == G_N_ELEMENTS(events)) {
    }
}

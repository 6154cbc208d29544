/* What cprof keeps on each CPU: a timer that runs the sampler, a BPF ring and a side-band buffer.
 */
#pragma once

#include "base/auto.h"
#include "capture/event.h"
#include "capture/pace.h"
#include "capture/ring.h"
#include "capture/sideband.h"

struct cpu {
    struct ring ring;
    struct sideband sideband;
    int timer_fd; /* -1 while the CPU is offline */
    uint64_t timer_age;
    struct pace pace;
};

struct cpus {
    int wakeup_fd; /* readable when a buffer asks to be drained */
    int rings_fd;
    int program_fd;
    size_t ring_size;
    struct sampled_event event;
    int64_t period; /* 0 while the timers are stopped */
    int64_t next_check;
    int count;
    struct cpu each[];
};

/* The timers start out stopped. `rings_fd` is the map that gives each CPU its ring. */
struct cpus *cpus_new(int program_fd, int rings_fd, size_t ring_size,
                      const struct sampled_event *event, GError **error);
void cpus_free(struct cpus *cpus);
DEFINE_AUTO(cpus)

/* A period of 0 stops the timers. */
void cpus_set_period(struct cpus *cpus, int64_t period);
/* Call a few times a second: it varies the period, and takes up CPUs that have come online. */
void cpus_maintain(struct cpus *cpus, int64_t now);
void cpus_clear_wakeups(struct cpus *cpus);

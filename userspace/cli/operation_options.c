#include "cli/operation_options.h"

#include "agent/config.h"
#include "base/clock.h"

#define LIMIT(name) offsetof(struct retention_limits, name)
#define FIELD(name) offsetof(struct config, name)

const struct option_group retention_options = {
    "Retention (0 sets no limit)",
    (const struct option[]){
        {"retain-size", 0, OPTION_SIZE, LIMIT(size), "SIZE",
         "remove the oldest windows when the data folder holds more (1GiB)"},
        {"retain-time", 0, OPTION_DURATION, LIMIT(age), "TIME", "remove older windows (7d)"},
        {"retain-free", 0, OPTION_SIZE, LIMIT(free_space), "SIZE",
         "remove the oldest windows when the disk has less free (5%, at most 256MiB)"},
        {0},
    },
};

const struct option_group operation_options = {
    "Operation",
    (const struct option[]){
        {"start-paused", 0, OPTION_FLAG, FIELD(start_paused), NULL, "wait for 'cprof ctl resume'"},
        {"ring", 0, OPTION_DURATION, FIELD(ring), "TIME",
         "keep only the latest span, in memory; write it on 'cprof ctl flush', SIGUSR1 or exit",
         100 * MILLISECOND, DAY},
        {"listen", 0, OPTION_TEXT, FIELD(listen), "ADDRESS",
         "serve /metrics and /healthz on PORT (loopback), HOST:PORT or :PORT (everywhere)"},
        {"max-cpu", 0, OPTION_PERCENT, FIELD(max_cpu), "PERCENT",
         "sample less often when cprof takes more of the host (1% for --all; 0 sets no limit)"},
        {"max-memory", 0, OPTION_SIZE, FIELD(max_memory), "SIZE",
         "shed caches, then features, to stay below this (256MiB for --all; 0 sets no limit)"},
        {0},
    },
};

void operation_set_defaults(void *settings)
{
    struct config *config = settings;
    config->retention = (struct retention_limits){INT64_C(1) << 30, 7 * DAY, .free_space = -1};
    config->upload.jitter = -1;
    config->max_cpu = -1;
    config->max_memory = -1;
}

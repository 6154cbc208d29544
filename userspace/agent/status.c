#include "agent/status.h"

#include <inttypes.h>
#include <unistd.h>

#include "agent/cost.h"
#include "agent/identities.h"
#include "agent/ledger.h"
#include "agent/targets.h"
#include "agent/uploads.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/version.h"

static const char *const part_names[USAGE_PARTS] = {
    [USAGE_AGENT] = "agent",       [USAGE_KERNEL] = "bpf",          [USAGE_RULES] = "rule_reader",
    [USAGE_NAMES] = "name_reader", [USAGE_PROBES] = "probe_reader",
};

static double seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / SECOND;
}

static const char *state_of(unsigned paused)
{
    return paused & ~PAUSE_SAMPLING ? "paused" : paused ? "sampling paused" : "recording";
}

static json_t *describe_config(const struct config *config)
{
    g_autofree char *raw_target = targets_describe(config);
    g_autofree char *target = text_printable(raw_target);
    g_autofree char *data = text_printable(config->data);
    g_autofree char *features = features_describe(config->features);
    return json_pack("{ss sI ss ss sf sf ss sI sf sf sI}", "target", target, "frequency",
                     config->frequency, "features", features, "unwind",
                     unwind_mode_names[config->unwind], "window_seconds", seconds(config->window),
                     "ring_seconds", seconds(config->ring), "data", data, "retain_bytes",
                     config->retention.size, "retain_seconds", seconds(config->retention.age),
                     "max_cpu_percent", config->max_cpu, "max_memory_bytes", config->max_memory);
}

static void describe_usage(struct agent *agent, json_t *status)
{
    struct usage usage = ledger_measure(agent);
    json_t *cpu = json_object();
    json_t *memory = json_object();
    for (int i = 0; i < USAGE_PARTS; i++) {
        json_object_set_new(cpu, part_names[i], json_real(seconds(usage.cpu[i])));
        json_object_set_new(memory, part_names[i], json_integer(usage.memory[i]));
    }
    json_object_set_new(status, "cpu_seconds", cpu);
    json_object_set_new(status, "memory_bytes", memory);
}

json_t *status_describe(struct agent *agent)
{
    const struct config *config = agent_config(agent);
    struct recorder *recorder = agent_recorder(agent);
    struct capture_stats kernel = capture_stats(recorder->capture);
    struct unwinder_stats stacks = unwinder_stats(recorder->unwinder);
    g_autofree char *run = g_strdup_printf("%08" PRIx32, profile_short_run(agent_run_id(agent)));
    double rate = agent_paused(agent) || !config_has(config, FEATURE_CPU)
                      ? 0
                      : (double)config->frequency / agent_slowdown(agent);
    json_t *status =
        json_pack("{ss si ss ss sf sf so sI sI s{sI sI sI}}", "version", CPROF_VERSION, "pid",
                  getpid(), "run", run, "state", state_of(agent_paused(agent)), "uptime_seconds",
                  seconds(clock_monotonic() - agent_start_time(agent)), "rate", rate,
                  "configuration", describe_config(config), "samples", stacks.samples,
                  "whole_stacks", stacks.whole, "buffer_bytes", "size", kernel.ring_bytes, "used",
                  kernel.ring_bytes_used, "open_window", profile_memory(recorder->window.profile));
    ledger_describe(agent_ledger(agent), status);
    json_object_set_new(json_object_get(status, "losses"), LOSS_OF_SAMPLES,
                        json_integer((json_int_t)kernel.counts[COUNT_SAMPLES_LOST]));
    json_object_set_new(status, "samples_taken",
                        json_integer((json_int_t)kernel.counts[COUNT_SAMPLES_TAKEN]));
    describe_usage(agent, status);
    json_object_set_new(status, "identity", identities_describe(agent));
    json_object_set_new(status, "uploads", uploads_describe(agent));
    return status;
}

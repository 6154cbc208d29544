/* --max-cpu and --max-memory: cprof gives up detail before it takes more than it was granted. */
#include <malloc.h>
#include <math.h>
#include <sys/sysinfo.h>

#include "agent/agent.h"
#include "agent/ledger.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

#define CHECK_INTERVAL SECOND
/* Closing a window and meeting a new program cost in bursts, so unused CPU can be saved up. */
#define SAVINGS_SPAN (30 * SECOND)
#define SLOWDOWN_MAX 64
#define SLOWDOWN_STEP_MAX 4
#define SHEDDING_SHARE 0.8
#define SHEDDING_INTERVAL (3 * SECOND)

struct budget {
    struct agent *agent;
    int64_t last_check; /* monotonic, as are all times here */
    int64_t last_cpu;
    double allowance; /* in CPUs */
    double savings;   /* nanoseconds */
    int64_t span_start;
    int64_t span_start_cpu;
    int slowest; /* in this window */
    int64_t next_shedding;
    unsigned sheddings; /* since memory was last low */
};

static bool wanted(const struct config *config)
{
    return config->max_cpu > 0 || config->max_memory > 0;
}

static bool start(void *state, struct agent *agent, GError **error)
{
    const struct config *config = agent_config(agent);
    struct usage usage = ledger_measure(agent);
    double allowance = config->max_cpu / 100 * get_nprocs();
    int64_t now = clock_monotonic();
    *(struct budget *)state = (struct budget){
        agent, now, usage.all_cpu, allowance, allowance * SAVINGS_SPAN, now, usage.all_cpu};
    int64_t least = (int64_t)((double)usage.all_memory / SHEDDING_SHARE);
    return config->max_memory <= 0 || config->max_memory > least ||
           fail_usage(error, "--max-memory is too little; on this host cprof needs more than %s",
                      units_size(least).text);
}

static double rate_with(const struct budget *budget, int slowdown)
{
    return (double)agent_config(budget->agent)->frequency / slowdown;
}

static void slow_down(struct budget *budget, double use)
{
    const struct config *config = agent_config(budget->agent);
    int present = agent_slowdown(budget->agent);
    int step = (int)CLAMP(ceil(use / budget->allowance), 2, SLOWDOWN_STEP_MAX);
    int slowdown = (int)MIN(present * step, MIN(SLOWDOWN_MAX, config->frequency));
    if (slowdown <= present)
        return;
    agent_set_slowdown(budget->agent, slowdown);
    log_warning("cprof used %.2g%% of the host's CPU, over --max-cpu %g%%; sampling at %.4g Hz",
                100 * use / get_nprocs(), config->max_cpu, rate_with(budget, slowdown));
}

static void speed_up(struct budget *budget, double use)
{
    int present = agent_slowdown(budget->agent);
    int slowdown = MAX(present / 2, 1);
    if (slowdown == present || use * present / slowdown > 0.8 * budget->allowance)
        return;
    agent_set_slowdown(budget->agent, slowdown);
    log_info("within --max-cpu again; sampling at %.4g Hz", rate_with(budget, slowdown));
}

static void watch_cpu(struct budget *budget, int64_t now, int64_t cpu)
{
    double most = budget->allowance * SAVINGS_SPAN;
    double earned = budget->allowance * (double)(now - budget->last_check);
    budget->savings = MIN(most, budget->savings + earned - (double)(cpu - budget->last_cpu));
    int64_t span = now - budget->span_start;
    double use = (double)(cpu - budget->span_start_cpu) / (double)span;
    if (budget->savings < 0) {
        /* A long calm before a surge must not hide it. */
        double lately = (double)(cpu - budget->last_cpu) / (double)(now - budget->last_check);
        slow_down(budget, MAX(use, MIN(lately, 2 * budget->allowance)));
        budget->savings = most / 10;
    } else if (span >= 2 * SAVINGS_SPAN) {
        speed_up(budget, use);
    } else {
        return;
    }
    budget->span_start = now;
    budget->span_start_cpu = cpu;
}

/* All of these fill again by themselves. */
static void shed_caches(struct agent *agent)
{
    struct recorder *recorder = agent_recorder(agent);
    agent_turn_window(agent);
    file_pool_close_unused(recorder->files);
    recorder_apply_features(recorder); /* which replaces the process that reads names */
    malloc_trim(0);
}

/* Lines first, since debug information is the largest thing that cprof reads. */
static uint32_t features_to_shed(const struct config *config)
{
    return config_has(config, FEATURE_LINES)
               ? 1U << FEATURE_LINES
               : config->features & ~(1U << FEATURE_CPU | 1U << FEATURE_KERNEL);
}

static void watch_memory(struct budget *budget, int64_t now, int64_t memory)
{
    const struct config *config = agent_config(budget->agent);
    if ((double)memory < SHEDDING_SHARE * (double)config->max_memory) {
        if (now >= budget->next_shedding + SHEDDING_INTERVAL)
            budget->sheddings = 0;
        return;
    }
    if (now < budget->next_shedding)
        return;
    uint32_t shed = budget->sheddings ? features_to_shed(config) : 0;
    g_autofree char *names = features_describe(shed);
    if (shed || !budget->sheddings)
        log_warning("cprof holds %s, near --max-memory %s; %s%s", units_size(memory).text,
                    units_size(config->max_memory).text,
                    shed ? "turning off " : "emptying its caches", names);
    if (shed)
        agent_reconfigure(budget->agent, config->frequency, config->features & ~shed, NULL);
    else
        shed_caches(budget->agent);
    /* When nothing more can go, doing this often would only burn CPU. */
    budget->next_shedding = now + (shed || !budget->sheddings ? SHEDDING_INTERVAL : MINUTE);
    budget->sheddings++;
}

static void tick(void *state, int64_t now)
{
    struct budget *budget = state;
    if (now < budget->last_check + CHECK_INTERVAL)
        return;
    struct usage usage = ledger_measure(budget->agent);
    if (budget->allowance > 0)
        watch_cpu(budget, now, usage.all_cpu);
    if (agent_config(budget->agent)->max_memory > 0)
        watch_memory(budget, now, usage.all_memory);
    budget->slowest = MAX(budget->slowest, agent_slowdown(budget->agent));
    budget->last_check = now;
    budget->last_cpu = usage.all_cpu;
}

static void window_closing(void *state, struct profile *window)
{
    struct budget *budget = state;
    if (budget->slowest > 1) {
        g_autofree char *rate = g_strdup_printf("%.4g", rate_with(budget, budget->slowest));
        profile_set_fact(window, FACT_CONFIGURATION, "Lowered by --max-cpu to (Hz)", rate);
    }
    budget->slowest = agent_slowdown(budget->agent);
}

const struct part budget_part = {
    .state_size = sizeof(struct budget),
    .wanted = wanted,
    .start = start,
    .tick = tick,
    .window_closing = window_closing,
};

#include "agent/session.h"

#include <malloc.h>

#include "base/clock.h"

/* While this many windows wait for a slow disk, the present one stays open. */
#define BACKLOG_MAX 4
/* A window that grows past this closes early. If it cannot, recording pauses. */
#define WINDOW_MEMORY_MAX ((size_t)96 * 1024 * 1024)

static int64_t base_period(const struct agent *agent)
{
    return (SECOND + agent->config->frequency / 2) / agent->config->frequency;
}

static int64_t deadline(const struct agent *agent)
{
    return agent->config->duration ? agent->start + agent->config->duration : INT64_MAX;
}

/* What is already in the buffers must have been drained, or it would get the new weight. */
static void apply_pace(struct agent *agent)
{
    struct recorder *recorder = agent->recorder;
    bool samples = !agent->paused && !agent->stopping && config_has(agent->config, FEATURE_CPU);
    recorder->sample_weight = base_period(agent) * agent->slowdown;
    capture_set_period(recorder->capture, samples ? recorder->sample_weight : 0);
    capture_switches(recorder->capture)->paused = (agent->paused & ~PAUSE_SAMPLING) != 0;
}

static int64_t next_boundary(const struct agent *agent, int64_t after)
{
    int64_t length = agent->config->window;
    return after + length - (after + agent->recorder->window.unix_offset) % length;
}

static void begin_window(struct agent *agent, int64_t start)
{
    recorder_begin_window(agent->recorder, start);
    struct profile *profile = agent->recorder->window.profile;
    profile->run = agent->run;
    profile->period = base_period(agent);
    agent->window_end = next_boundary(agent, start);
}

static void note_pause(struct agent *agent, int64_t end)
{
    struct window *window = &agent->recorder->window;
    if (agent->paused) {
        const char *reason = agent->paused & PAUSE_BACKLOG      ? "the disk is too slow"
                             : agent->paused & PAUSE_EVERYTHING ? "paused"
                                                                : "sampling paused";
        struct pause pause = {window_event_time(window, agent->paused_since),
                              window_unix_time(window, end),
                              profile_intern(window->profile, reason)};
        table_append(&window->profile->pauses, &pause);
    }
    agent->paused_since = end;
}

static void deliver_window(void *context, void *item)
{
    struct agent *agent = context;
    cost_tally_on_worker(&agent->cost, agent->recorder, item);
    PARTS_CALL(&agent->parts, window_closed, item)
    if (agent->config->take_window)
        agent->config->take_window(agent->config->take_window_context, item);
    profile_free(item);
    malloc_trim(0);
    g_atomic_int_add(&agent->backlog, -1);
}

static void end_window(struct agent *agent, int64_t end)
{
    recorder_drain(agent->recorder, end);
    note_pause(agent, end);
    cost_tally(&agent->cost, agent->recorder);
    g_atomic_int_inc(&agent->backlog);
    worker_add(agent->worker, deliver_window, agent, recorder_end_window(agent->recorder, end));
}

static void turn_window(struct agent *agent, int64_t time)
{
    end_window(agent, time);
    begin_window(agent, time);
}

bool session_start(struct agent *agent, GError **error)
{
    begin_window(agent, clock_monotonic());
    if (!parts_start(&agent->parts, agent, error))
        return false;
    apply_pace(agent);
    agent->start = clock_monotonic();
    return true;
}

int64_t session_advance(struct agent *agent)
{
    int64_t now = MIN(clock_monotonic(), deadline(agent));
    while (agent->window_end < now) {
        if (g_atomic_int_get(&agent->backlog) < BACKLOG_MAX)
            turn_window(agent, agent->window_end);
        else
            agent->window_end = next_boundary(agent, now);
    }
    recorder_drain(agent->recorder, now);

    bool is_behind = g_atomic_int_get(&agent->backlog) >= BACKLOG_MAX;
    bool is_full = profile_memory(agent->recorder->window.profile) > WINDOW_MEMORY_MAX;
    if (agent->close_requested || (is_full && !is_behind))
        turn_window(agent, now);
    agent->close_requested = false;
    agent_set_paused(agent, PAUSE_BACKLOG, is_full && is_behind);
    agent->stopping |= now == deadline(agent);
    PARTS_CALL(&agent->parts, tick, now)
    return MIN(agent->window_end, deadline(agent));
}

void session_end(struct agent *agent)
{
    apply_pace(agent);
    session_advance(agent);
    end_window(agent, MAX(MIN(clock_monotonic(), deadline(agent)), agent->recorder->window.start));
}

void agent_set_paused(struct agent *agent, enum pause_reason reason, bool paused)
{
    unsigned reasons = paused ? agent->paused | reason : agent->paused & ~reason;
    if (reasons == agent->paused)
        return;
    note_pause(agent, clock_monotonic());
    agent->paused = reasons;
    apply_pace(agent);
}

unsigned agent_paused(const struct agent *agent)
{
    return agent->paused;
}

/* Stops the timers first, so that no sample of the old pace is left in the buffers. */
static int64_t settle(struct agent *agent)
{
    capture_set_period(agent->recorder->capture, 0);
    int64_t now = clock_monotonic();
    recorder_drain(agent->recorder, now);
    return now;
}

void agent_set_slowdown(struct agent *agent, int factor)
{
    settle(agent);
    agent->slowdown = factor;
    apply_pace(agent);
}

static bool apply_features(struct agent *agent, uint32_t features, GError **error)
{
    agent->config->features = features;
    recorder_apply_features(agent->recorder);
    return parts_prepare(&agent->parts, agent, agent->config, error) &&
           parts_start(&agent->parts, agent, error);
}

bool agent_reconfigure(struct agent *agent, int64_t frequency, uint32_t features, GError **error)
{
    uint32_t old_features = agent->config->features;
    turn_window(agent, settle(agent));
    bool applied = apply_features(agent, features, error);
    if (applied)
        agent->config->frequency = frequency;
    else
        apply_features(agent, old_features, NULL);
    agent->recorder->window.profile->period = base_period(agent);
    apply_pace(agent);
    return applied;
}

void agent_close_window(struct agent *agent)
{
    agent->close_requested = true;
}

void agent_stop(struct agent *agent)
{
    agent->stopping = true;
}

const struct config *agent_config(const struct agent *agent)
{
    return agent->config;
}

struct recorder *agent_recorder(struct agent *agent)
{
    return agent->recorder;
}

void *agent_part(struct agent *agent, int part)
{
    return agent->parts.states[part];
}

struct worker *agent_worker(struct agent *agent)
{
    return agent->worker;
}

uint64_t agent_run_id(const struct agent *agent)
{
    return agent->run;
}

int64_t agent_start_time(const struct agent *agent)
{
    return agent->start;
}

uint32_t agent_command_pid(const struct agent *agent)
{
    return agent->command.pid;
}

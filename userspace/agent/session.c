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

/* Storing and exporting a window takes several times its own size. */
static size_t window_memory_max(const struct agent *agent)
{
    size_t limit = (size_t)agent->config->max_memory;
    return limit ? MIN(limit / 8, WINDOW_MEMORY_MAX) : WINDOW_MEMORY_MAX;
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

static void deliver(struct agent *agent, struct profile *window)
{
    PARTS_CALL(&agent->parts, window_closed, window)
    if (agent->config->take_window)
        agent->config->take_window(agent->config->take_window_context, window);
    profile_free(window);
}

static void deliver_window(void *context, void *item)
{
    struct agent *agent = context;
    cost_tally_on_worker(&agent->cost, agent->recorder, item);
    ledger_add_window(&agent->ledger, item);
    if (agent->config->ring)
        flight_ring_add(&agent->ring, item, agent->config->ring, 2 * window_memory_max(agent));
    else
        deliver(agent, item);
    malloc_trim(0);
    g_atomic_int_add(&agent->backlog, -1);
}

static void deliver_ring(void *context, void *item)
{
    struct agent *agent = context;
    deliver(agent, flight_ring_take(&agent->ring));
    malloc_trim(0);
}

/* Call right after a window has ended. */
static void flush_ring(struct agent *agent)
{
    if (agent->config->ring)
        worker_add(agent->worker, deliver_ring, agent, NULL);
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
    agent->paused = agent->config->start_paused ? PAUSE_EVERYTHING : 0;
    agent->paused_since = clock_monotonic();
    capture_switches(agent->recorder->capture)->paused = agent->paused;
    begin_window(agent, agent->paused_since);
    if (!parts_start(&agent->parts, agent, error))
        return false;
    apply_pace(agent);
    agent->start = clock_monotonic();
    /* Loading can outlast a short window, which would then claim a time that nothing watched. */
    agent->window_end = next_boundary(agent, agent->start);
    return true;
}

/* Brings the recording up to the present, which it returns. */
static int64_t catch_up(struct agent *agent)
{
    int64_t now = MIN(clock_monotonic(), deadline(agent));
    while (agent->window_end < now) {
        if (g_atomic_int_get(&agent->backlog) < BACKLOG_MAX)
            turn_window(agent, agent->window_end);
        else
            agent->window_end = next_boundary(agent, now);
    }
    recorder_drain(agent->recorder, now);
    return now;
}

int64_t session_advance(struct agent *agent)
{
    int64_t now = catch_up(agent);
    bool is_behind = g_atomic_int_get(&agent->backlog) >= BACKLOG_MAX;
    bool is_full = profile_memory(agent->recorder->window.profile) > window_memory_max(agent);
    if (agent->flush_requested || (is_full && !is_behind))
        turn_window(agent, now);
    if (agent->flush_requested)
        flush_ring(agent);
    agent->flush_requested = false;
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
    flush_ring(agent);
}

void agent_set_paused(struct agent *agent, enum pause_reason reason, bool paused)
{
    unsigned reasons = paused ? agent->paused | reason : agent->paused & ~reason;
    if (reasons == agent->paused)
        return;
    note_pause(agent, catch_up(agent));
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
    return catch_up(agent);
}

void agent_set_slowdown(struct agent *agent, int factor)
{
    settle(agent);
    agent->slowdown = factor;
    apply_pace(agent);
}

int agent_slowdown(const struct agent *agent)
{
    return agent->slowdown;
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
    agent->slowdown = frequency == agent->config->frequency ? agent->slowdown : 1;
    bool applied = apply_features(agent, features, error);
    if (applied)
        agent->config->frequency = frequency;
    else
        apply_features(agent, old_features, NULL);
    agent->recorder->window.profile->period = base_period(agent);
    apply_pace(agent);
    return applied;
}

void agent_turn_window(struct agent *agent)
{
    turn_window(agent, catch_up(agent));
}

void agent_flush(struct agent *agent)
{
    agent->flush_requested = true;
}

void agent_stop(struct agent *agent)
{
    agent->stopping = true;
}

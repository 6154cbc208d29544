/* Labels, markers and counters: takes the records of probes into the window. */
#include "agent/agent.h"
#include "base/clock.h"
#include "probe/events.h"
#include "probe/labels.h"

#define SAVE_GAP (10 * SECOND)

struct markers {
    struct agent *agent;
    struct recorder *recorder;
    struct programs programs;
    int64_t next_save;
};

static bool wanted(const struct config *config)
{
    return config_has(config, FEATURE_MARKERS);
}

static void add_stack(void *recorder, uint32_t marker, const struct record *record,
                      struct live_thread *thread, uint64_t floor)
{
    struct stack_slot slot = {&((struct recorder *)recorder)->window.profile->markers, marker,
                              offsetof(struct marker, stack)};
    recorder_add_stack(recorder, slot, record, thread, floor);
}

static void decode(void *programs, const struct record *record, struct live_thread *thread)
{
    events_take(programs, record, thread);
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct markers *markers = state;
    struct recorder *recorder = markers->recorder = agent_recorder(agent);
    markers->programs = (struct programs){&recorder->window,
                                          recorder->tracker,
                                          recorder->tasks,
                                          recorder->config->specs,
                                          agent_config(agent)->marker_rate,
                                          add_stack,
                                          recorder};
    programs_init(&markers->programs);
    /* Pairs must stay unique when the feature is switched off and on again. */
    markers->programs.last_pair = clock_monotonic() / MICROSECOND;
    recorder->decoders[RECORD_PROBE] = (struct decoder){decode, &markers->programs};
    markers->agent = agent;
    return true;
}

static void tick(void *state, int64_t now)
{
    struct markers *markers = state;
    g_ptr_array_set_size(markers->programs.spent, 0);
    if (markers->programs.save_requested && now >= markers->next_save) {
        markers->next_save = now + SAVE_GAP;
        agent_flush(markers->agent);
    }
    markers->programs.save_requested = false;
}

static void annotate(void *state, const struct record *record, struct live_thread *thread,
                     struct annotations *annotations)
{
    labels_annotate(&((struct markers *)state)->programs, record, thread, annotations);
}

static void thread_ended(void *state, struct live_thread *thread)
{
    events_end_thread(&((struct markers *)state)->programs, thread);
}

static void process_removed(void *state, const struct live_process *process)
{
    events_end_process(&((struct markers *)state)->programs, process);
}

static void window_closing(void *state, struct profile *window)
{
    events_close_window(&((struct markers *)state)->programs);
}

static void clear(void *state)
{
    struct markers *markers = state;
    if (markers->recorder) {
        markers->recorder->decoders[RECORD_PROBE] = (struct decoder){0};
        programs_clear(&markers->programs);
    }
}

const struct part markers_part = {
    .state_size = sizeof(struct markers),
    .wanted = wanted,
    .start = start,
    .tick = tick,
    .process_removed = process_removed,
    .annotate = annotate,
    .thread_ended = thread_ended,
    .window_closing = window_closing,
    .clear = clear,
};

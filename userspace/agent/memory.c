/*
 * The features memory and privatememory. Every record carries its process's page counts, and they
 * change little while it does not run, so nothing is polled as long as there are samples.
 */
#include "agent/agent.h"
#include "base/array.h"
#include "base/clock.h"
#include "unwind/markers.h"
#include "unwind/sighting.h"

/* Within this time a reading is brought up to date, rather than followed by another. */
#define READING_GAP_SAMPLES 10
#define POLL_INTERVAL (200 * MILLISECOND)

enum track {
    TRACK_RESIDENT,
    TRACK_PRIVATE,
    TRACKS
};

struct tracks {
    int64_t since;
    uint32_t readings[TRACKS]; /* the latest */
};

struct memory {
    struct agent *agent;
    struct recorder *recorder;
    GArray *tracks; /* by the process's row */
    int64_t page_size;
    int64_t next_poll;
};

static void update(struct memory *memory, const struct record *record, struct live_process *process)
{
    static const char *const names[TRACKS] = {"Resident memory", "Private memory"};
    static const enum feature features[TRACKS] = {FEATURE_MEMORY, FEATURE_PRIVATEMEMORY};
    struct window *window = &memory->recorder->window;
    uint32_t row = window_process(window, process);
    g_array_set_size(memory->tracks, MAX(memory->tracks->len, row + 1));
    struct tracks *tracks = &g_array_index(memory->tracks, struct tracks, row);
    int64_t time = (int64_t)record->time;
    bool is_recent = time - tracks->since < READING_GAP_SAMPLES * window->profile->period;
    const uint32_t pages[TRACKS] = {record->resident_pages, record->private_pages};
    for (int track = 0; track < TRACKS; track++) {
        struct reading *last = &profile_readings(window->profile)[tracks->readings[track]];
        int64_t level = pages[track] * memory->page_size;
        if (!config_has(memory->recorder->config, features[track]) || last->level == level)
            continue;
        if (is_recent && tracks->readings[track] != NONE) {
            last->level = level;
        } else {
            window_add_reading(window, process, names[track], COUNTER_BYTES, time, level);
            tracks->readings[track] = window->profile->readings.count - 1;
            tracks->since = time;
        }
    }
}

static void annotate(void *state, const struct record *record, struct live_thread *thread,
                     struct annotations *annotations)
{
    /* The record of a marker's backtrace can be old. */
    if (record->image && record->kind != RECORD_PROBE)
        update(state, record, thread->process);
}

static void tick(void *state, int64_t now)
{
    struct memory *memory = state;
    struct recorder *recorder = memory->recorder;
    if (config_has(recorder->config, FEATURE_CPU) || agent_paused(memory->agent) ||
        now < memory->next_poll)
        return;
    memory->next_poll = now + POLL_INTERVAL;
    g_autoptr(GArray) threads = task_lister_run(recorder->tasks, 0);
    ARRAY_FOREACH (const struct task_entry, thread, threads) {
        if (thread->record.tid == thread->record.pid &&
            recorder_accepts_process(recorder, &thread->record))
            update(memory, &thread->record,
                   sighting_take(recorder->tracker, &thread->record)->process);
    }
}

static bool wanted(const struct config *config)
{
    return config_has(config, FEATURE_MEMORY) || config_has(config, FEATURE_PRIVATEMEMORY);
}

static bool start(void *state, struct agent *agent, GError **error)
{
    *(struct memory *)state =
        (struct memory){agent, agent_recorder(agent),
                        g_array_new(FALSE, TRUE, sizeof(struct tracks)), getpagesize()};
    return true;
}

static void window_closing(void *state, struct profile *window)
{
    g_array_set_size(((struct memory *)state)->tracks, 0);
}

static void clear(void *state)
{
    g_clear_pointer(&((struct memory *)state)->tracks, g_array_unref);
}

const struct part memory_part = {
    .state_size = sizeof(struct memory),
    .wanted = wanted,
    .start = start,
    .tick = tick,
    .annotate = annotate,
    .window_closing = window_closing,
    .clear = clear,
};

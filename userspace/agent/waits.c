/* The features wall and sched: where threads wait, and when and by whom they are woken. */
#include "capture/waits.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include "agent/agent.h"
#include "base/array.h"
#include "base/clock.h"
#include "capture/calls.h"
#include "unwind/markers.h"
#include "unwind/sleeper.h"

/* So many copies of stacks are held at a time. */
#define SLEEPERS_IN_BATCH 256

struct waits {
    struct agent *agent;
    struct recorder *recorder;
    struct wait_programs *programs;
    bool is_sampling;
};

static const char *blocked_on(const struct wait_payload *wait)
{
    bool is_on_descriptor = wait->call >= 0 && wait->call < CALL_NUMBERS &&
                            call_rows[wait->call].kind == CALL_ON_DESCRIPTOR;
    if (wait->is_in_io)
        return "[wait: disk]";
    switch (wait->call) {
    case SYS_futex:
    case SYS_futex_waitv:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_semop:
    case SYS_semtimedop:
        return "[wait: lock]";
    case SYS_connect:
    case SYS_accept:
    case SYS_accept4:
        return "[wait: network]";
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return "[wait: poll]";
    case SYS_sync:
    case SYS_msync:
    case SYS_io_getevents:
        return "[wait: disk]";
    default:
        break;
    }
    if (is_on_descriptor && S_ISSOCK(wait->file_mode))
        return "[wait: network]";
    if (is_on_descriptor && (S_ISREG(wait->file_mode) || S_ISBLK(wait->file_mode)))
        return "[wait: disk]";
    return wait->is_uninterruptible ? "[wait: lock]" : "[wait: sleep]";
}

static void add_wait(struct recorder *recorder, struct wait_span span, const char *reason,
                     const struct record *record, struct live_thread *thread)
{
    /* What came before an exec was another program's. */
    int64_t start = MAX((int64_t)span.start, thread->start);
    int64_t weight = (int64_t)(span.start + span.weight) - start;
    if (!span.weight || weight <= 0)
        return;
    struct profile *profile = recorder->window.profile;
    struct sample wait = {window_event_time(&recorder->window, start), weight};
    recorder_add_sample(recorder, &profile->waits, wait, record, thread,
                        profile_named_frame(profile, FUNCTION_WAIT, reason));
}

static void decode_wait(void *recorder, const struct record *record, struct live_thread *thread)
{
    const struct wait_payload *wait = record_payload(record);
    add_wait(recorder, wait->blocked, blocked_on(wait), record, thread);
    add_wait(recorder, wait->runnable, "[wait: CPU]", record, thread);
}

static void decode_schedule(void *context, const struct record *record, struct live_thread *thread)
{
    const struct schedule_payload *payload = record_payload(record);
    bool is_awake = payload->kind == SCHEDULE_AWAKE;
    const struct marker_field fields[] = {
        {"CPU", FIELD_INTEGER, NULL, payload->cpu},
        {"woken by", FIELD_NAME, payload->waker_name},
        {"waker's tid", FIELD_INTEGER, NULL, payload->waker_tid},
    };
    struct marker_entry entry = {
        .name = is_awake ? "Awake" : "Throttled",
        .category = "Scheduler",
        .places = is_awake ? 0 : MARKER_IN_OVERVIEW,
        .phase = MARKER_INTERVAL,
        .start = MAX((int64_t)payload->start, thread->start),
        .end = (int64_t)record->time,
        .fields = fields,
        .field_count = !is_awake            ? 0
                       : payload->waker_tid ? G_N_ELEMENTS(fields)
                                            : 1,
    };
    window_add_marker(&((struct recorder *)context)->window, thread, &entry);
}

static bool wanted(const struct config *config)
{
    return config_has(config, FEATURE_WALL) || config_has(config, FEATURE_SCHED);
}

/* A thread that has run since it was listed has another stack than its registers lead to. */
static void distrust_woken(struct waits *waits, GPtrArray *records)
{
    g_autoptr(GArray) waiting = wait_programs_list_waiting(waits->programs);
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    ARRAY_FOREACH (struct record, record, waiting)
        g_hash_table_insert(by_tid, GUINT_TO_POINTER(record->tid), record);
    for (guint i = 0; i < records->len; i++) {
        struct record *record = records->pdata[i];
        const struct record *now = g_hash_table_lookup(by_tid, GUINT_TO_POINTER(record->tid));
        if (!now || now->switches != record->switches)
            record->copy_size = 0;
    }
}

static void add_sleepers(struct waits *waits, int64_t until)
{
    g_autoptr(GArray) sleepers = wait_programs_take_sleepers(waits->programs, until);
    for (guint first = 0; first < sleepers->len; first += SLEEPERS_IN_BATCH) {
        g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);
        for (guint i = first; i < MIN(sleepers->len, first + SLEEPERS_IN_BATCH); i++) {
            struct record *record = sleeper_read(&g_array_index(sleepers, struct sleeper, i),
                                                 waits->recorder->config->unwind);
            if (record)
                g_ptr_array_add(records, record);
        }
        distrust_woken(waits, records);
        recorder_take_records(waits->recorder, (const struct record **)records->pdata,
                              records->len);
    }
}

static void follow_pace(struct waits *waits, int64_t now)
{
    const struct config *config = waits->recorder->config;
    bool is_sampling = config_has(config, FEATURE_WALL) && !agent_paused(waits->agent);
    if (waits->is_sampling && !is_sampling)
        add_sleepers(waits, now);
    waits->is_sampling = is_sampling;
    int64_t period = waits->recorder->sample_weight ?: SECOND / config->frequency;
    wait_programs_set_period(waits->programs, is_sampling ? period : 0, now);
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct waits *waits = state;
    const struct config *config = agent_config(agent);
    struct recorder *recorder = agent_recorder(agent);
    *waits = (struct waits){agent, recorder};
    waits->programs = wait_programs_new(recorder->capture, config_has(config, FEATURE_WALL),
                                        config_has(config, FEATURE_SCHED), error);
    if (!waits->programs)
        return false;
    recorder->decoders[RECORD_WAIT] = (struct decoder){decode_wait, recorder};
    recorder->decoders[RECORD_SCHEDULE] = (struct decoder){decode_schedule, recorder};
    follow_pace(waits, clock_monotonic());
    return true;
}

static void tick(void *state, int64_t now)
{
    follow_pace(state, now);
}

static void window_closing(void *state, struct profile *window)
{
    struct waits *waits = state;
    if (waits->is_sampling)
        add_sleepers(waits, window->end - waits->recorder->window.unix_offset);
}

static void clear(void *state)
{
    g_clear_pointer(&((struct waits *)state)->programs, wait_programs_free);
}

const struct part waits_part = {
    .state_size = sizeof(struct waits),
    .wanted = wanted,
    .features = FEATURE_BIT(WALL) | FEATURE_BIT(SCHED),
    .start = start,
    .tick = tick,
    .window_closing = window_closing,
    .clear = clear,
};

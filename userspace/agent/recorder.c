#include "agent/recorder.h"

#include "agent/changes.h"
#include "agent/thread_filter.h"
#include "base/clock.h"
#include "profile/privacy.h"
#include "profile/sources.h"
#include "unwind/sighting.h"

#define NAMES_TIMEOUT (20 * SECOND)
#define RING_SIZE_MIN ((size_t)512 * 1024)
#define RING_SIZE_MAX ((size_t)16 * 1024 * 1024)
#define RING_BUDGET ((size_t)32 * 1024 * 1024)
/* What a sample takes at worst for long, while a large program's rules are being learned. */
#define COLD_SAMPLE_SIZE 2048
/* For each marker that a process may send in a second. A burst is drained as it comes. */
#define RING_BYTES_PER_MARKER 80

/* Samples of other events than the clock say so in their stacks, wherever those end up. */
static uint32_t event_frame(struct recorder *recorder)
{
    const char *name = recorder->config->event.name;
    g_autofree char *note = name ? g_strconcat("[", name, "]", NULL) : NULL;
    return note ? profile_named_frame(recorder->window.profile, FUNCTION_NOTE, note) : NONE;
}

static void take_sample(void *context, const struct record *record, struct live_thread *thread)
{
    struct recorder *recorder = context;
    struct sample sample = {
        .time = window_event_time(&recorder->window, (int64_t)record->time),
        .weight = recorder->sample_weight,
    };
    recorder_add_sample(recorder, &recorder->window.profile->samples, sample, record, thread,
                        event_frame(recorder));
}

static const struct annotations *annotate(struct recorder *recorder, const struct record *record,
                                          struct live_thread *thread)
{
    struct annotations *annotations = &recorder->annotations;
    annotations->inserted_count = annotations->tags = annotations->delay = 0;
    annotations->task = 0;
    PARTS_CALL(recorder->parts, annotate, record, thread, annotations)
    return annotations;
}

static void submit(struct recorder *recorder, struct stack_slot slot, const struct record *record,
                   struct live_thread *thread, uint32_t leaf, uint64_t floor)
{
    struct stack_request request = {
        .record = record,
        .process = thread->process,
        .inserted = recorder->annotations.inserted,
        .inserted_count = recorder->annotations.inserted_count,
        .leaf = leaf,
        .floor = floor,
        .slot = slot,
    };
    unwinder_submit(recorder->unwinder, &request);
}

void recorder_add_sample(struct recorder *recorder, struct table *table, struct sample sample,
                         const struct record *record, struct live_thread *thread, uint32_t leaf)
{
    const struct annotations *annotations = annotate(recorder, record, thread);
    sample.thread = window_thread(&recorder->window, thread);
    sample.tags = annotations->tags;
    sample.delay = annotations->delay;
    struct stack_slot slot = {table, table_append(table, &sample), offsetof(struct sample, stack)};
    submit(recorder, slot, record, thread, leaf, 0);
}

uint32_t recorder_add_stack(struct recorder *recorder, struct stack_slot slot,
                            const struct record *record, struct live_thread *thread, uint64_t floor)
{
    uint32_t tags = annotate(recorder, record, thread)->tags;
    submit(recorder, slot, record, thread, NONE, floor);
    return tags;
}

bool recorder_accepts_process(const struct recorder *recorder, const struct record *record)
{
    const struct cgroup_filter *filter = &recorder->cgroup_filter;
    return record->pid != recorder->unborn_pid &&
           (!filter->accepts || filter->accepts(filter->context, record->cgroup));
}

static void take_record(void *context, const struct record *record)
{
    struct recorder *recorder = context;
    const struct decoder *decoder = &recorder->decoders[record->kind];
    if (!decoder->decode || !recorder_accepts_process(recorder, record) ||
        !thread_filter_accepts(recorder->config->threads, record->pid, record->thread_name))
        return;
    decoder->decode(decoder->context, record, sighting_take(recorder->tracker, record));
}

static void finish_drain(void *recorder)
{
    unwinder_finish(((struct recorder *)recorder)->unwinder);
}

void recorder_take_records(struct recorder *recorder, const struct record **records, size_t count)
{
    for (size_t i = 0; i < count; i++)
        take_record(recorder, records[i]);
    unwinder_finish(recorder->unwinder);
}

void recorder_drain(struct recorder *recorder, int64_t until)
{
    struct drain_handlers handlers = {recorder, take_record, changes_take, finish_drain};
    capture_drain(recorder->capture, until, &handlers);
    tracker_sweep(recorder->tracker, until);
    unwinder_finish(recorder->unwinder); /* parts add stacks as processes go */
    file_pool_close_unmapped(recorder->files, until);
}

static void on_thread_ended(void *context, struct live_thread *thread)
{
    struct recorder *recorder = context;
    PARTS_CALL(recorder->parts, thread_ended, thread)
    window_end_thread(&recorder->window, thread);
}

static void on_process_ended(void *recorder, struct live_process *process)
{
    window_end_process(&((struct recorder *)recorder)->window, process);
}

static void on_process_removed(void *context, struct live_process *process)
{
    struct recorder *recorder = context;
    unwinder_forget_process(recorder->unwinder, process);
    PARTS_CALL(recorder->parts, process_removed, process)
}

static void on_process_added(void *recorder, const struct live_process *process, uint32_t row)
{
    PARTS_CALL(((struct recorder *)recorder)->parts, process_added, process, row)
}

static void on_file_closing(void *context, struct file *file)
{
    struct recorder *recorder = context;
    unwinder_forget_file(recorder->unwinder, file);
    namer_close_file(recorder->namer, file);
}

static size_t choose_ring_size(const struct config *config)
{
    size_t size = RING_SIZE_MIN;
    size_t wanted = MIN((size_t)config->frequency * COLD_SAMPLE_SIZE, 8 * RING_SIZE_MIN);
    size_t rate = config->marker_rate ?: INT32_MAX;
    if (config_has(config, FEATURE_MARKERS))
        wanted = MAX(wanted, rate * RING_BYTES_PER_MARKER);
    while (size < MIN(wanted, RING_SIZE_MAX) && 2 * size * g_get_num_processors() <= RING_BUDGET)
        size *= 2;
    return size;
}

static struct binary_reader_options naming_options(const struct config *config)
{
    return (struct binary_reader_options){
        .timeout = NAMES_TIMEOUT,
        .lines = config_has(config, FEATURE_LINES),
        .debug_dirs = (const char *const *)config->debug_dirs,
    };
}

struct recorder *recorder_new(const struct config *config, struct parts *parts,
                              struct worker *worker, GError **error)
{
    enum target_kind wide_kind = config->cgroup ? TARGET_CGROUP : TARGET_ALL;
    struct capture_options options = {
        .target = {config_is_focused(config) ? TARGET_PIDS : wide_kind, config->cgroup,
                   config->included_names, config->excluded_names},
        .unwind = config->unwind,
        .event = config->event,
        .ring_size = choose_ring_size(config),
    };
    struct capture *capture = capture_new(&options, error);
    if (!capture)
        return NULL;
    struct recorder *recorder = g_new(struct recorder, 1);
    struct tracker_observer observer = {recorder, on_thread_ended, on_process_ended,
                                        on_process_removed};
    struct binary_reader_options naming = naming_options(config);
    *recorder = (struct recorder){
        .config = config,
        .parts = parts,
        .worker = worker,
        .capture = capture,
        .tasks = task_lister_new(capture),
        .files = file_pool_new(on_file_closing, recorder),
        .tracker = tracker_new(&observer),
        .namer = namer_new(worker, &naming),
        .window = {.process_added = on_process_added, .context = recorder},
        .decoders[RECORD_SAMPLE] = {take_sample, recorder},
    };
    recorder->unwinder = unwinder_new(capture, recorder->files, recorder->namer);
    recorder_apply_features(recorder);
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    tracker_free(recorder->tracker);
    unwinder_free(recorder->unwinder);
    namer_free(recorder->namer);
    file_pool_free(recorder->files);
    task_lister_free(recorder->tasks);
    capture_free(recorder->capture);
    g_clear_pointer(&recorder->window.profile, profile_free);
    g_free(recorder);
}

void recorder_apply_features(struct recorder *recorder)
{
    struct binary_reader_options naming = naming_options(recorder->config);
    namer_set_options(recorder->namer, &naming);
    capture_switches(recorder->capture)->marker_rate = recorder->config->marker_rate;
    capture_switches(recorder->capture)->kernel_stacks =
        config_has(recorder->config, FEATURE_KERNEL);
}

void recorder_begin_window(struct recorder *recorder, int64_t start)
{
    struct window *window = &recorder->window;
    window_begin(window, start, kube_host_name(&recorder->config->kube));
    unwinder_begin_window(recorder->unwinder, window->profile);
    for (char **tag = recorder->config->tags; tag && *tag; tag++) {
        const char *equals = strchr(*tag, '=');
        window->tags =
            profile_set_tag(window->profile, window->tags,
                            strings_intern(&window->profile->strings, *tag, equals - *tag),
                            profile_intern(window->profile, equals + 1));
    }
}

static void make_private(void *context, void *profile)
{
    profile_make_private(profile);
}

static void embed_sources(void *reader, void *profile)
{
    profile_embed_sources(profile, reader);
}

struct profile *recorder_end_window(struct recorder *recorder, int64_t end)
{
    struct profile *profile = recorder->window.profile;
    profile->end = window_unix_time(&recorder->window, end);
    PARTS_CALL(recorder->parts, window_closing, profile)
    unwinder_finish(recorder->unwinder);
    unwinder_end_window(recorder->unwinder);
    tracker_forget_idle_threads(recorder->tracker, recorder->window.number);
    file_pool_close_unused(recorder->files);
    namer_close_window(recorder->namer, profile);
    if (recorder->config->embeds_sources)
        worker_add(recorder->worker, embed_sources, (void *)recorder->config->caller, profile);
    if (config_has(recorder->config, FEATURE_PRIVACY))
        worker_add(recorder->worker, make_private, NULL, profile);
    return g_steal_pointer(&recorder->window.profile);
}

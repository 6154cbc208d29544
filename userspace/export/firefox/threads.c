/* The `threads` array: lifetimes, samples and allocations. */
#include "export/firefox/document.h"

/* JSON's numbers are doubles. */
#define EXACT_BITS ((UINT64_C(1) << 53) - 1)

static void write_lifetime(const struct document *document, const char *start_key,
                           const char *end_key, int64_t start, int64_t end)
{
    start = MAX(start, document->origin);
    document_time(document, start_key, start);
    if (end)
        document_time(document, end_key, MAX(start, end));
    else
        json_null(document->out, end_key);
}

static void write_identity(const struct document *document, const struct track *track)
{
    struct sink *out = document->out;
    const struct profile *profile = document->profile;
    const struct process *process = &profile_processes(profile)[track->process];
    const struct thread *thread = &profile_threads(profile)[track->thread];
    const char *name = track->process != NONE ? export_name(profile, process->name) : "Host";
    json_text(out, "name", thread->name != NONE ? profile_text(profile, thread->name) : name);
    json_text(out, "processName", name);
    json_text(out, "processType", "default");
    json_text(out, "pid", track_id(process->pid, track->pid_use).text);
    if (track->tid_use)
        json_text(out, "tid", track_id(track->tid, track->tid_use).text);
    else
        json_int(out, "tid", track->tid);
    json_bool(out, "isMainThread", track->is_main);
    json_bool(out, "showMarkersInTimeline", true);
    write_lifetime(document, "processStartupTime", "processShutdownTime", process->start,
                   process->end);
    write_lifetime(document, "registerTime", "unregisterTime", thread->start ?: process->start,
                   thread->end ?: process->end);
}

static void write_pauses(const struct document *document)
{
    json_open(document->out, "pausedRanges", '[');
    TABLE_FOREACH (const struct pause, pause, &document->profile->pauses) {
        json_open(document->out, NULL, '{');
        write_lifetime(document, "startTime", "endTime", pause->start, pause->end);
        json_text(document->out, "reason", "profiler-paused");
        json_close(document->out, '}');
    }
    json_close(document->out, ']');
}

static void write_samples(const struct document *document, const GArray *timeline)
{
    struct sink *out = document->out;
    const struct point *points = (const struct point *)(void *)timeline->data;
    size_t count = timeline->len;
    bool has_weights = false;
    bool has_delays = false;
    for (size_t i = 0; i < count; i++) {
        has_weights |= points[i].weight != 1;
        has_delays |= points[i].delay != 0;
    }
    json_open(out, "samples", '{');
    JSON_COLUMN(out, "stack", count, json_int(out, NULL, points[i].stack));
    JSON_COLUMN(out, "time", count, document_time(document, NULL, points[i].time));
    JSON_COLUMN(out, "threadCPUDelta", count,
                json_int(out, NULL, (points[i].cpu + MICROSECOND / 2) / MICROSECOND));
    if (has_weights)
        JSON_COLUMN(out, "weight", count, json_int(out, NULL, points[i].weight));
    else
        json_null(out, "weight");
    if (has_delays)
        JSON_COLUMN(out, "eventDelay", count,
                    json_milliseconds(out, NULL, points[i].delay * MICROSECOND));
    json_text(out, "weightType", "samples");
    json_close_table(out, count);
}

static void write_allocations(const struct document *document, struct group group)
{
    struct sink *out = document->out;
    const struct allocation *rows = profile_allocations(document->profile);
    const struct thread *threads = profile_threads(document->profile);
    const uint32_t *ids = group.ids;
    json_open(out, "nativeAllocations", '{');
    JSON_COLUMN(out, "time", group.count, document_time(document, NULL, rows[ids[i]].time));
    JSON_COLUMN(out, "weight", group.count, json_int(out, NULL, rows[ids[i]].bytes));
    JSON_COLUMN(out, "stack", group.count, json_int(out, NULL, rows[ids[i]].stack));
    JSON_COLUMN(out, "memoryAddress", group.count,
                json_int(out, NULL, (int64_t)(rows[ids[i]].address & EXACT_BITS)));
    JSON_COLUMN(out, "threadId", group.count,
                json_int(out, NULL, threads[rows[ids[i]].thread].tid));
    json_text(out, "weightType", "bytes");
    json_close_table(out, group.count);
}

void firefox_write_threads(struct document *document)
{
    const struct tracks *tracks = document->tracks;
    json_open(document->out, "threads", '[');
    for (uint32_t track = 0; track < tracks->count && !document->out->error; track++) {
        g_autoptr(GArray) points = firefox_timeline(document, track);
        struct group allocations = groups_get(tracks->allocations, track);
        json_open(document->out, NULL, '{');
        write_identity(document, &tracks->rows[track]);
        write_pauses(document);
        write_samples(document, points);
        firefox_write_markers(document, track, points);
        if (allocations.count)
            write_allocations(document, allocations);
        json_close(document->out, '}');
    }
    json_close(document->out, ']');
}

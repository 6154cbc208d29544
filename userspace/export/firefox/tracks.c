#include "export/firefox/tracks.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/compare.h"

#define MAX_VISIBLE 24
/* In a crowd, a thread that only ran is shown if it had this share of the busiest one's CPU. */
#define VISIBLE_SHARE 100

static void weigh_threads(struct track *rows, const struct profile *profile)
{
    for (uint32_t id = 0; id < profile->threads.count; id++) {
        const struct thread *thread = &profile_threads(profile)[id];
        rows[id] = (struct track){.thread = id, .process = thread->process, .tid = thread->tid};
    }
    TABLE_FOREACH (const struct sample, sample, &profile->samples)
        rows[sample->thread].cpu += MAX(sample->weight, 1);
    TABLE_FOREACH (const struct sample, wait, &profile->waits)
        rows[wait->thread].events++;
    TABLE_FOREACH (const struct marker, marker, &profile->markers)
        rows[marker->thread].events++;
    TABLE_FOREACH (const struct allocation, allocation, &profile->allocations)
        rows[allocation->thread].events++;
}

/* The viewer names a process, and draws its counters, on its main thread. */
static void add_main_threads(struct tracks *tracks, const struct profile *profile)
{
    g_autofree bool *needs = g_new0(bool, profile->processes.count);
    g_autofree bool *has = g_new0(bool, profile->processes.count);
    for (struct track *track = tracks->rows; track < tracks->rows + tracks->count; track++) {
        needs[track->process] = true;
        if (!has[track->process] && track->tid == profile_processes(profile)[track->process].pid)
            has[track->process] = track->is_main = true;
    }
    TABLE_FOREACH (const struct reading, reading, &profile->readings)
        needs[profile_counters(profile)[reading->counter].process] = true;
    needs[NONE] |= !tracks->count;
    for (uint32_t id = 0; id < profile->processes.count; id++) {
        if (needs[id] && !has[id])
            tracks->rows[tracks->count++] = (struct track){
                .process = id, .tid = profile_processes(profile)[id].pid, .is_main = true};
    }
}

static int compare_activity(const void *left, const void *right)
{
    const struct track *a = left;
    const struct track *b = right;
    return COMPARE(b->cpu, a->cpu) ?: COMPARE(b->events, a->events) ?: COMPARE(a->process, b->process) ?: COMPARE(a->thread, b->thread);
}

static int compare_places(const void *left, const void *right, void *context)
{
    const uint32_t *ranks = context;
    const struct track *a = left;
    const struct track *b = right;
    return COMPARE(ranks[a->process], ranks[b->process]) ?: compare_activity(a, b);
}

/* Processes go by their busiest thread, and threads by their CPU. */
static void arrange(struct tracks *tracks, const struct profile *profile)
{
    qsort(tracks->rows, tracks->count, sizeof *tracks->rows, compare_activity);
    g_autofree uint32_t *ranks = g_new0(uint32_t, profile->processes.count);
    g_autofree bool *shown = g_new0(bool, profile->processes.count);
    shown[NONE] = true;
    uint32_t visible = 0;
    for (uint32_t i = 0; i < tracks->count; i++) {
        struct track *track = &tracks->rows[i];
        ranks[track->process] = ranks[track->process] ?: i + 1;
        track->is_visible = i == 0 || tracks->count <= MAX_VISIBLE ||
                            (visible < MAX_VISIBLE &&
                             (track->events || track->cpu > tracks->rows[0].cpu / VISIBLE_SHARE));
        visible += track->is_visible;
        shown[track->process] |= track->is_visible;
    }
    /* Hiding a main thread hides its whole process. */
    for (struct track *track = tracks->rows; track < tracks->rows + tracks->count; track++)
        track->is_visible |= track->is_main && shown[track->process];
    qsort_r(tracks->rows, tracks->count, sizeof *tracks->rows, compare_places, ranks);
}

static uint32_t count_use(GHashTable *uses, uint32_t number)
{
    uint32_t before = GPOINTER_TO_UINT(g_hash_table_lookup(uses, GUINT_TO_POINTER(number)));
    g_hash_table_insert(uses, GUINT_TO_POINTER(number), GUINT_TO_POINTER(before + 1));
    return before;
}

static void index_tracks(struct tracks *tracks, const struct profile *profile)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    tracks->of_thread = g_new0(uint32_t, profile->threads.count);
    tracks->main_of_process = g_new0(uint32_t, profile->processes.count);
    for (uint32_t i = 0; i < tracks->count; i++) {
        struct track *track = &tracks->rows[i];
        track->pid_use = i > 0 && track[-1].process == track->process
                             ? track[-1].pid_use
                             : count_use(pids, profile_processes(profile)[track->process].pid);
        track->tid_use = count_use(tids, track->tid);
        if (track->thread != NONE || track->process == NONE)
            tracks->of_thread[track->thread] = i;
        if (track->is_main)
            tracks->main_of_process[track->process] = i;
    }
}

static void group_events(struct tracks *tracks, const struct profile *profile)
{
    g_autofree uint32_t *main_of_thread = g_new(uint32_t, profile->threads.count);
    for (uint32_t id = 0; id < profile->threads.count; id++)
        main_of_thread[id] = tracks->main_of_process[profile_threads(profile)[id].process];
#define BY_TRACK(table, type, map)                                                                 \
    groups_new(&profile->table, offsetof(struct type, thread), map, tracks->count)
    tracks->samples = BY_TRACK(samples, sample, tracks->of_thread);
    tracks->waits = BY_TRACK(waits, sample, tracks->of_thread);
    tracks->markers = BY_TRACK(markers, marker, tracks->of_thread);
    tracks->allocations = BY_TRACK(allocations, allocation, main_of_thread);
#undef BY_TRACK
}

struct tracks *tracks_new(const struct profile *profile)
{
    struct tracks *tracks = g_new0(struct tracks, 1);
    tracks->rows = g_new0(struct track, profile->threads.count + profile->processes.count);
    tracks->count = profile->threads.count;
    weigh_threads(tracks->rows, profile);
    /* Row 0 is a track only if something happened on no known thread. */
    if (!tracks->rows[NONE].cpu && !tracks->rows[NONE].events)
        tracks->rows[NONE] = tracks->rows[--tracks->count];
    add_main_threads(tracks, profile);
    arrange(tracks, profile);
    index_tracks(tracks, profile);
    group_events(tracks, profile);
    return tracks;
}

void tracks_free(struct tracks *tracks)
{
    groups_free(tracks->samples);
    groups_free(tracks->waits);
    groups_free(tracks->markers);
    groups_free(tracks->allocations);
    g_free(tracks->main_of_process);
    g_free(tracks->of_thread);
    g_free(tracks->rows);
    g_free(tracks);
}

struct track_id track_id(uint32_t number, uint32_t use)
{
    struct track_id id;
    snprintf(id.text, sizeof id.text, use ? "%u.%u" : "%u", number, use);
    return id;
}

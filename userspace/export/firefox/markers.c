/*
 * A thread's markers. The format has no place for tags and draws no pause, so these become markers
 * too: the call tree stays as it is, and can still be narrowed to the samples under a tag.
 */
#include "base/array.h"
#include "export/firefox/schemas.h"

struct entry {
    const struct marker *marker; /* NULL in one of cprof's own, which has `text` */
    char *text;
    int64_t start;
    int64_t end;
    uint32_t name;
    enum marker_phase phase; /* the viewer numbers them alike */
    uint32_t category;
};

void firefox_prepare_markers(struct document *document)
{
    TABLE_FOREACH (const struct marker_type, type, &document->profile->marker_types)
        document_text(document, type->name);
    TABLE_FOREACH (const struct marker, marker, &document->profile->markers)
        schemas_prepare_payload(document, marker);
}

static void add_recorded(GArray *entries, struct document *document, struct group group,
                         bool closings)
{
    const struct profile *profile = document->profile;
    g_autofree uint32_t *seen = g_new0(uint32_t, profile->marker_types.count);
    for (size_t i = 0; i < group.count; i++) {
        const struct marker *marker = &profile_markers(profile)[group.ids[i]];
        const struct marker_type *type = &profile_marker_types(profile)[marker->marker_type];
        if ((marker->phase == MARKER_CLOSE) != closings ||
            seen[marker->marker_type]++ % document->thinning->marker_strides[marker->marker_type])
            continue;
        struct entry entry = {
            .marker = marker,
            .start = marker->start,
            .end = closings ? marker->end : MAX(marker->start, marker->end),
            .name = document_text(document, type->name),
            .phase = marker->phase,
            .category =
                categories_find(document->categories, type->category, FUNCTION_NOTE).category,
        };
        g_array_append_val(entries, entry);
    }
}

/* Takes over `text`. */
static void add_note(GArray *entries, enum own_text name, int64_t start, int64_t end, char *text)
{
    struct entry entry = {NULL, text, start, MAX(start, end), name, MARKER_INTERVAL};
    g_array_append_val(entries, entry);
}

/* One marker for each stretch of samples with the same tags. */
static void add_sample_tags(GArray *entries, const struct document *document,
                            const GArray *timeline)
{
    const struct point *points = (const struct point *)(void *)timeline->data;
    for (size_t first = 0, next = 0; first < timeline->len; first = next) {
        while (next < timeline->len && points[next].tags == points[first].tags)
            next++;
        if (points[first].tags == NONE)
            continue;
        int64_t end = points[next - 1].time + document->period;
        if (next < timeline->len)
            end = MIN(end, points[next].time - MICROSECOND);
        add_note(entries, TEXT_TAGS, points[first].time, end,
                 profile_describe_tags(document->profile, points[first].tags));
    }
}

static void add_process_notes(GArray *entries, const struct document *document,
                              const struct track *track)
{
    const struct profile *profile = document->profile;
    const struct process *process = &profile_processes(profile)[track->process];
    if (process->tags != NONE)
        add_note(entries, TEXT_PROCESS_TAGS, MAX(process->start, profile->start),
                 process->end ?: profile->end, profile_describe_tags(profile, process->tags));
    TABLE_FOREACH (const struct pause, pause, &profile->pauses) {
        if (track->is_visible)
            add_note(entries, TEXT_PAUSED, MAX(pause->start, profile->start),
                     pause->end ?: profile->end, g_strdup(profile_text(profile, pause->reason)));
    }
}

static void write_time_if(const struct document *document, bool known, int64_t time)
{
    if (known)
        document_time(document, NULL, time);
    else
        json_null(document->out, NULL);
}

static void write_data(struct document *document, const struct entry *entry)
{
    if (entry->marker) {
        schemas_write_payload(document, entry->marker);
        return;
    }
    json_open(document->out, NULL, '{');
    json_text(document->out, "type", NOTE_SCHEMA);
    json_text(document->out, "text", entry->text);
    json_close(document->out, '}');
}

void firefox_write_markers(struct document *document, uint32_t track, const GArray *points)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    struct group group = groups_get(document->tracks->markers, track);
    if (group.count) {
        /* Closings come first, or the viewer would pair them with unrelated openings by name. */
        add_recorded(entries, document, group, true);
        add_recorded(entries, document, group, false);
    }
    if (!document->thinning->drops_tags)
        add_sample_tags(entries, document, points);
    if (document->tracks->rows[track].is_main)
        add_process_notes(entries, document, &document->tracks->rows[track]);

    struct sink *out = document->out;
    const struct entry *rows = (const struct entry *)(void *)entries->data;
    size_t count = entries->len;
    json_open(out, "markers", '{');
    JSON_COLUMN(out, "name", count, json_int(out, NULL, rows[i].name));
    JSON_COLUMN(out, "startTime", count,
                write_time_if(document, rows[i].phase != MARKER_CLOSE, rows[i].start));
    JSON_COLUMN(out, "endTime", count,
                write_time_if(document,
                              rows[i].phase == MARKER_INTERVAL || rows[i].phase == MARKER_CLOSE,
                              rows[i].end));
    JSON_COLUMN(out, "phase", count, json_int(out, NULL, rows[i].phase));
    JSON_COLUMN(out, "category", count, json_int(out, NULL, rows[i].category));
    JSON_COLUMN(out, "data", count, write_data(document, &rows[i]));
    json_close_table(out, count);
    ARRAY_FOREACH (struct entry, entry, entries)
        g_free(entry->text);
}

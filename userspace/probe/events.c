#include "probe/events.h"

#include <inttypes.h>

#include "base/clock.h"
#include "probe/counters.h"
#include "probe/intervals.h"
#include "probe/labels.h"

#define ACTIVITIES_MAX 64
#define QUEUED_MAX 65536
/* Keeps the intervals of paired probes apart from the program's own. */
#define PAIR_ID_BASE (UINT64_C(0xc9f0) << 48)

static struct activity *activity_at(GArray *activities, guint index)
{
    return &g_array_index(activities, struct activity, index);
}

static void begin_activity(const struct event *event, struct activity activity)
{
    GArray *activities = program_activities(event->program, event->record->tid, true);
    if (activities->len == ACTIVITIES_MAX)
        g_array_remove_index(activities, 0);
    activity.start = (int64_t)event->record->time;
    g_array_append_val(activities, activity);
}

static void queue_task(const struct event *event)
{
    struct probe_message *message = event->message;
    /* Tasks that are cancelled never say so. */
    if (g_hash_table_size(event->program->queued) == QUEUED_MAX)
        g_hash_table_remove_all(event->program->queued);
    g_hash_table_insert(event->program->queued, GSIZE_TO_POINTER(message->id),
                        GSIZE_TO_POINTER(event->record->time));
    g_autofree char *name = g_strconcat(message->name, " queued", NULL);
    message->name = name;
    message->category = TASK_CATEGORY;
    message_add_field(message,
                      (struct marker_field){"flow", FIELD_FLOW, NULL, (int64_t)message->id});
    intervals_add_instant(event);
}

static void start_task(const struct event *event)
{
    void *queued = NULL;
    g_hash_table_steal_extended(event->program->queued, GSIZE_TO_POINTER(event->message->id), NULL,
                                &queued);
    int64_t now = (int64_t)event->record->time;
    int64_t since = queued ? MIN((int64_t)GPOINTER_TO_SIZE(queued), now) : now;
    begin_activity(event, (struct activity){event->message->id, ROLE_RECORDS, .since = since});
    intervals_start(event, queued ? now - since : -1);
}

static void end_task(const struct event *event)
{
    GArray *activities = program_activities(event->program, event->record->tid, false);
    for (guint i = activities ? activities->len : 0; i-- > 0;) {
        if (activity_at(activities, i)->id == event->message->id)
            g_array_remove_index(activities, i);
    }
}

static bool take_message(const struct event *event)
{
    const struct probe_message *message = event->message;
    switch (message->kind) {
    case CPROF_RECORD_INSTANT:
        intervals_add_instant(event);
        break;
    case CPROF_RECORD_START:
        intervals_start(event, -1);
        break;
    case CPROF_RECORD_END:
        end_task(event);
        intervals_end(event);
        break;
    case CPROF_RECORD_PHASE:
        intervals_add_phase(event);
        break;
    case CPROF_RECORD_COUNTER_ADD:
    case CPROF_RECORD_COUNTER_SET:
        if (!message->field_count ||
            (message->fields->format != FIELD_INTEGER && message->fields->format != FIELD_BYTES))
            return false;
        counters_take(event->programs, event->program, message, (int64_t)event->record->time);
        break;
    case CPROF_RECORD_TASK_QUEUED:
        queue_task(event);
        break;
    case CPROF_RECORD_TASK_START:
        start_task(event);
        break;
    case CPROF_RECORD_BACKTRACE:
        intervals_keep_cause(event);
        break;
    case CPROF_RECORD_SAVE:
        event->programs->save_requested = true;
        break;
    }
    return true;
}

static char *label_text(const struct probe_message *message)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < message->field_count; i++) {
        const struct marker_field *field = &message->fields[i];
        g_string_append(text, i ? " " : "");
        if (field->text)
            g_string_append(text, field->text);
        else
            g_string_append_printf(text, "%" PRId64, field->number);
    }
    if (text->len > CPROF_LABEL_TEXT_MAX) {
        const char *cut = g_utf8_find_prev_char(text->str, text->str + CPROF_LABEL_TEXT_MAX + 1);
        g_string_truncate(text, cut ? cut - text->str : 0);
    }
    return g_string_free(text, FALSE);
}

/* An error often skips the end. So a start nests only in those that began further up the stack. */
static void start_pair(const struct event *event, const struct spec *spec)
{
    const struct probe_payload *payload = record_probe(event->record);
    GArray *activities = program_activities(event->program, event->record->tid, true);
    for (guint i = activities->len; i-- > 0;) {
        const struct activity *old = activity_at(activities, i);
        if (old->role != payload->role || old->place > payload->place)
            continue;
        if (old->id)
            intervals_abandon(event->programs, event->program, old->id);
        g_array_remove_index(activities, i);
    }
    struct activity activity = {.role = payload->role, .place = payload->place};
    if (spec->is_label) {
        activity.text = label_text(event->message);
    } else {
        activity.id = event->message->id = PAIR_ID_BASE + ++event->programs->last_pair;
        intervals_start(event, -1);
    }
    begin_activity(event, activity);
}

static void end_pair(const struct event *event, uint32_t start_role)
{
    GArray *activities = program_activities(event->program, event->record->tid, false);
    for (guint i = activities ? activities->len : 0; i-- > 0;) {
        if (activity_at(activities, i)->role != start_role)
            continue;
        event->message->id = activity_at(activities, i)->id;
        if (event->message->id)
            intervals_end(event);
        g_array_remove_index(activities, i);
        return;
    }
}

static void take_arguments(const struct event *event, const struct probe_payload *payload)
{
    unsigned index = role_spec(payload->role);
    const struct spec *spec = &g_array_index(event->programs->specs, struct spec, index);
    message_from_arguments(event->message, payload, spec);
    if (role_side(payload->role))
        end_pair(event, spec_role(index, 0));
    else if (spec->probes[1].name)
        start_pair(event, spec);
    else
        intervals_add_instant(event);
}

static bool admit_extra(const struct event *event)
{
    struct program *program = event->program;
    int64_t second = (int64_t)event->record->time / SECOND;
    program->extra_records = second == program->second ? program->extra_records + 1 : 1;
    program->second = second;
    if (!event->programs->rate || program->extra_records <= event->programs->rate)
        return true;
    programs_count_loss(event->programs, "batches of markers cut short by --marker-rate");
    program->last_loss = (int64_t)event->record->time;
    return false;
}

void events_take(struct programs *programs, const struct record *record, struct live_thread *thread)
{
    const struct probe_payload *payload = record_probe(record);
    struct probe_message message;
    struct event event = {programs, programs_get(programs, thread->process), record, 0, thread,
                          &message};
    labels_take_names(record, thread);
    if (payload->follows_loss) {
        event.program->last_loss = (int64_t)record->time;
        g_hash_table_remove_all(event.program->activities);
    }
    if (payload->role != ROLE_RECORDS) {
        take_arguments(&event, payload);
        return;
    }
    for (size_t next = 0; next < payload->size && (!next || admit_extra(&event));
         event.offset = next) {
        if (!message_unpack(&message, payload, &next, programs->zone) || !take_message(&event)) {
            programs_count_loss(programs, "marker records were damaged");
            return;
        }
    }
}

void events_end_thread(struct programs *programs, const struct live_thread *thread)
{
    struct program *program = programs_find(programs, thread->process);
    if (program)
        g_hash_table_remove(program->activities, GUINT_TO_POINTER(thread->tid));
}

static gboolean keep_until_drained(void *id, void *held, void *spent)
{
    g_ptr_array_add(spent, held);
    return TRUE;
}

void events_end_process(struct programs *programs, const struct live_process *process)
{
    struct program *program = programs_find(programs, process);
    if (!program)
        return;
    intervals_write_open(programs, program);
    g_hash_table_foreach_steal(program->intervals, keep_until_drained, programs->spent);
    g_hash_table_foreach_steal(program->causes, keep_until_drained, programs->spent);
    g_hash_table_remove(programs->by_process, process);
}

void events_close_window(struct programs *programs)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, programs->by_process);
    for (void *program; g_hash_table_iter_next(&all, NULL, &program);) {
        intervals_write_open(programs, program);
        counters_close_window(programs, program);
    }
}

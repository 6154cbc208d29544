#include "probe/intervals.h"

#define HELD_BYTES_MAX ((size_t)8 * 1024 * 1024)
#define PHASES_MAX 8
#define PHASE_NAME_SIZE 32

struct phase {
    int64_t start;
    char name[PHASE_NAME_SIZE];
};

/* It is followed by its record, and that by its phases. */
struct held {
    uint64_t id;
    size_t size;
    size_t offset;
    size_t record_size;
    int64_t waited;
    uint64_t pair; /* once a window has shown it open */
    size_t phase_count;
    struct live_thread thread; /* a copy, for a thread that the tracker has forgotten */
    struct record record;
};

static struct phase *phases_of(struct held *held)
{
    return (struct phase *)((char *)&held->record + held->record_size);
}

static struct held *hold(const struct event *event)
{
    size_t record_bytes = (record_size(event->record) + 7) / 8 * 8;
    size_t size = offsetof(struct held, record) + record_bytes;
    struct held *held = g_malloc(size);
    *held = (struct held){event->message->id, size, event->offset, record_bytes,
                          .thread = *event->thread};
    memcpy(&held->record, event->record, record_size(event->record));
    event->program->held_bytes += size;
    return held;
}

static void let_go(struct programs *programs, struct program *program, struct held *held)
{
    program->held_bytes -= held->size;
    if (held->record.user_frames)
        g_ptr_array_add(programs->spent, held);
    else
        g_free(held);
}

static struct held *take(GHashTable *table, uint64_t id)
{
    void *held = NULL;
    g_hash_table_steal_extended(table, GSIZE_TO_POINTER(id), NULL, &held);
    return held;
}

static struct live_thread *thread_of(struct programs *programs, struct held *held)
{
    struct live_thread *now = tracker_find_thread(programs->tracker, held->thread.tid);
    bool is_same = now && now->process == held->thread.process && now->start == held->thread.start;
    return is_same ? now : &held->thread;
}

static void add_backtrace(const struct event *event, uint32_t marker)
{
    const struct record *record = event->message->has_backtrace ? event->record : NULL;
    struct live_thread *thread = event->thread;
    struct held *cause =
        g_hash_table_lookup(event->program->causes, GSIZE_TO_POINTER(event->message->cause));
    if (cause) {
        record = &cause->record;
        thread = thread_of(event->programs, cause);
    }
    if (!record || !record->user_frames)
        return;
    const struct probe_payload *payload = record_probe(record);
    event->programs->add_stack(event->programs->context, marker, record, thread,
                               payload->role == ROLE_RECORDS ? payload->place : 0);
}

static void add_marker(const struct event *event, struct marker_entry entry)
{
    const struct probe_message *message = event->message;
    struct programs *programs = event->programs;
    if (!program_name(programs, event->program, NAME_MARKER, message_type_hash(message)))
        return;
    struct live_thread *other =
        message->other_tid ? program_find_thread(programs, event->program, message->other_tid,
                                                 MAX(entry.start, entry.end))
                           : NULL;
    entry.name = message->name;
    entry.category = message->category;
    entry.subcategory = message->subcategory;
    entry.places = message->places;
    entry.fields = message->fields;
    entry.field_count = message->field_count;
    add_backtrace(event, window_add_marker(programs->window, other ?: event->thread, &entry));
}

void intervals_add_instant(const struct event *event)
{
    add_marker(event, (struct marker_entry){.start = (int64_t)event->record->time});
}

static struct event revive(struct programs *programs, struct program *program, struct held *held,
                           struct probe_message *message)
{
    const struct probe_payload *payload = record_probe(&held->record);
    size_t offset = held->offset;
    if (payload->role == ROLE_RECORDS)
        message_unpack(message, payload, &offset, programs->zone);
    else
        message_from_arguments(
            message, payload,
            &g_array_index(programs->specs, struct spec, role_spec(payload->role)));
    if (message->kind == CPROF_RECORD_TASK_START)
        message->category = TASK_CATEGORY;
    if (held->waited >= 0) {
        message_add_field(message,
                          (struct marker_field){"waited", FIELD_DURATION, NULL, held->waited});
        message_add_field(message,
                          (struct marker_field){"flow", FIELD_FLOW_END, NULL, (int64_t)held->id});
    }
    return (struct event){programs, program, &held->record, 0, thread_of(programs, held), message};
}

/* Each is a field of the whole, and a marker of its own beside it. */
static void add_phases(struct event whole, struct held *held, int64_t end)
{
    const struct phase *phases = phases_of(held);
    for (size_t i = 0; i < held->phase_count; i++) {
        int64_t until = i + 1 < held->phase_count ? phases[i + 1].start : end;
        message_add_field(whole.message, (struct marker_field){phases[i].name, FIELD_DURATION, NULL,
                                                               until - phases[i].start});
        g_autofree char *name = g_strconcat(whole.message->name, ": ", phases[i].name, NULL);
        struct event part = whole;
        part.message = &(struct probe_message){.name = name,
                                               .category = whole.message->category,
                                               .subcategory = whole.message->subcategory,
                                               .other_tid = whole.message->other_tid};
        add_marker(&part, (struct marker_entry){
                              .phase = MARKER_INTERVAL, .start = phases[i].start, .end = until});
    }
}

/* Ends an interval, in the way of `entry` and with the fields of `last`, which may be NULL. */
static void finish(struct programs *programs, struct program *program, struct held *held,
                   struct marker_entry entry, const struct probe_message *last)
{
    struct probe_message message;
    struct event event = revive(programs, program, held, &message);
    for (size_t i = 0; last && i < last->field_count; i++)
        message_add_field(&message, last->fields[i]);
    if (entry.end)
        add_phases(event, held, entry.end);
    entry.start = (int64_t)held->record.time;
    entry.pair = held->pair;
    add_marker(&event, entry);
    let_go(programs, program, held);
}

void intervals_abandon(struct programs *programs, struct program *program, uint64_t id)
{
    struct held *held = take(program->intervals, id);
    if (held)
        finish(programs, program, held, (struct marker_entry){.phase = MARKER_INSTANT}, NULL);
}

void intervals_end(const struct event *event)
{
    struct held *held = take(event->program->intervals, event->message->id);
    struct marker_entry entry = {.phase = held ? MARKER_INTERVAL : MARKER_CLOSE,
                                 .end = (int64_t)event->record->time};
    if (held)
        finish(event->programs, event->program, held, entry, event->message);
    else if (*event->message->name)
        add_marker(event, entry);
}

static bool make_room(struct programs *programs, struct program *program)
{
    while (program->held_bytes > HELD_BYTES_MAX && program->cause_order.length) {
        uint64_t oldest = GPOINTER_TO_SIZE(g_queue_pop_head(&program->cause_order));
        let_go(programs, program, take(program->causes, oldest));
    }
    return program->held_bytes <= HELD_BYTES_MAX;
}

void intervals_start(const struct event *event, int64_t waited)
{
    intervals_abandon(event->programs, event->program, event->message->id);
    if (!make_room(event->programs, event->program)) {
        programs_count_loss(event->programs, "intervals dropped in a process with too many open");
        return;
    }
    struct held *held = hold(event);
    held->waited = waited;
    g_hash_table_insert(event->program->intervals, GSIZE_TO_POINTER(held->id), held);
}

void intervals_add_phase(const struct event *event)
{
    struct held *old = take(event->program->intervals, event->message->id);
    if (!old)
        return;
    struct held *held = old;
    if (old->phase_count < PHASES_MAX) {
        /* A stack may still be read from the old one. */
        held = memcpy(g_malloc(old->size + sizeof(struct phase)), old, old->size);
        event->program->held_bytes += held->size += sizeof(struct phase);
        let_go(event->programs, event->program, old);
        struct phase *phase = &phases_of(held)[held->phase_count++];
        phase->start = (int64_t)event->record->time;
        g_strlcpy(phase->name, event->message->name, sizeof phase->name);
    }
    g_hash_table_insert(event->program->intervals, GSIZE_TO_POINTER(held->id), held);
}

void intervals_keep_cause(const struct event *event)
{
    void *id = GSIZE_TO_POINTER(event->message->id);
    if (id && !g_hash_table_contains(event->program->causes, id) &&
        make_room(event->programs, event->program)) {
        g_hash_table_insert(event->program->causes, id, hold(event));
        g_queue_push_tail(&event->program->cause_order, id);
    }
}

void intervals_write_open(struct programs *programs, struct program *program)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, program->intervals);
    for (struct held *held; g_hash_table_iter_next(&all, NULL, (void **)&held);) {
        /* Its end may be among the records that were lost. */
        if ((int64_t)held->record.time < program->last_loss && !held->pair) {
            g_hash_table_iter_steal(&all);
            finish(programs, program, held, (struct marker_entry){.phase = MARKER_INSTANT}, NULL);
            continue;
        }
        held->pair = held->pair ?: ++programs->last_pair;
        struct probe_message message;
        struct event event = revive(programs, program, held, &message);
        add_marker(&event, (struct marker_entry){.phase = MARKER_OPEN,
                                                 .start = (int64_t)held->record.time,
                                                 .pair = held->pair});
    }
}

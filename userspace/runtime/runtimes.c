#include "runtime/runtimes.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "runtime/asleep.h"
#include "runtime/survey.h"

/* Opening every library of every short-lived process would cost more than sampling it. */
#define RECORDS_WHEN_BUSY 8
#define RETRY_DELAY_MIN (2 * MILLISECOND)
#define RETRY_DELAY_MAX (5 * SECOND)

/* A process that has had a record. */
struct resident {
    struct target target;
    void *states[RUNTIME_KINDS];
    uint32_t settled; /* a bit for each kind that is attached, or never will be */
    uint32_t records;
    uint32_t mapping_count; /* when they were last looked at */
    int64_t next_look;
    int64_t retry_delay;
};

struct runtimes {
    struct runtime_kernel kernel;
    struct file_pool *files;
    struct binary_reader *reader;
    struct file_survey *survey;
    struct memory *memory;
    GHashTable *residents; /* by process */
};

static void resident_free(void *pointer)
{
    struct resident *resident = pointer;
    target_withdraw_all(&resident->target);
    for (int kind = 0; kind < RUNTIME_KINDS; kind++) {
        if (resident->states[kind])
            (runtime_table[kind]->detach ?: g_free)(resident->states[kind]);
    }
    process_unref(resident->target.process);
    g_free(resident);
}

struct runtimes *runtimes_new(struct binary_reader *reader, struct file_pool *files,
                              const struct runtime_kernel *kernel)
{
    struct runtimes *runtimes = g_new(struct runtimes, 1);
    *runtimes =
        (struct runtimes){*kernel,      files,
                          reader,       file_survey_new(reader),
                          memory_new(), g_hash_table_new_full(NULL, NULL, NULL, resident_free)};
    return runtimes;
}

void runtimes_free(struct runtimes *runtimes)
{
    g_hash_table_unref(runtimes->residents);
    file_survey_free(runtimes->survey);
    memory_free(runtimes->memory);
    g_free(runtimes);
}

/* Returns whether the matter is settled. */
static bool attach(struct runtimes *runtimes, struct resident *resident, int kind,
                   const void *study, uint64_t bias)
{
    const struct runtime *runtime = runtime_table[kind];
    if (resident->settled >> kind & 1)
        return true;
    g_autoptr(GError) error = NULL;
    resident->states[kind] = runtime->attach(&resident->target, study, bias, &error);
    if (error)
        survey_complain(runtimes->survey, runtime, error);
    else if (resident->states[kind])
        log_debug("process %u: reading %s", resident->target.process->pid, runtime->name);
    else
        return false;
    resident->settled |= 1U << kind;
    return true;
}

static bool is_likely_home(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    for (int kind = 0; kind < RUNTIME_KINDS; kind++) {
        const struct runtime *runtime = runtime_table[kind];
        if (runtime->library && g_str_has_prefix(name, runtime->library))
            return true;
    }
    return !strstr(name, ".so");
}

/* Returns false if it is worth another look. */
static bool look_at_mapping(struct runtimes *runtimes, struct resident *resident,
                            const struct mapping *mapping)
{
    const char *path = mapping->backing ? mapping->backing->path : "";
    if (*path != '/' || (resident->records < RECORDS_WHEN_BUSY && !is_likely_home(path)))
        return true;
    struct file *file =
        mapping->backing->file ?: process_file(resident->target.process, runtimes->files, mapping);
    const struct findings *findings = survey_file(runtimes->survey, file);
    bool is_settled = true;
    for (int kind = 0; findings && findings->marks && kind < RUNTIME_KINDS; kind++) {
        if (findings->studies[kind])
            is_settled &= attach(
                runtimes, resident, kind, findings->studies[kind],
                exports_bias(findings->marks, mapping->start, mapping->end, mapping->offset));
    }
    return is_settled;
}

static void look(struct runtimes *runtimes, struct resident *resident, int64_t time)
{
    struct live_process *process = resident->target.process;
    if (!process->space->mappings->len)
        process_reread_mappings(process, time);
    bool is_settled = true;
    ARRAY_FOREACH (const struct mapping, mapping, process->space->mappings)
        is_settled &= look_at_mapping(runtimes, resident, mapping);
    resident->mapping_count = process->space->mappings->len;
    resident->retry_delay = CLAMP(resident->retry_delay * 3 / 2, RETRY_DELAY_MIN, RETRY_DELAY_MAX);
    resident->next_look = is_settled ? INT64_MAX : time + resident->retry_delay;
}

void runtimes_see(struct runtimes *runtimes, struct live_process *process, int64_t time)
{
    struct resident *resident = g_hash_table_lookup(runtimes->residents, process);
    if (!resident && (process->retired || !process->image))
        return;
    if (!resident) {
        resident = g_new0(struct resident, 1);
        resident->target = (struct target){process_ref(process), &runtimes->kernel,
                                           runtimes->memory, runtimes->reader};
        g_hash_table_insert(runtimes->residents, process, resident);
    }
    bool turned_busy =
        resident->records < RECORDS_WHEN_BUSY && ++resident->records == RECORDS_WHEN_BUSY;
    /* Mappings that are read from /proc come without notice. */
    if (resident->mapping_count != process->space->mappings->len &&
        resident->next_look == INT64_MAX)
        resident->next_look = time + resident->retry_delay;
    if (turned_busy || time >= resident->next_look)
        look(runtimes, resident, time);
}

void runtimes_note_file(struct runtimes *runtimes, const struct live_process *process)
{
    struct resident *resident = g_hash_table_lookup(runtimes->residents, process);
    if (resident)
        resident->next_look = resident->retry_delay = 0;
}

void runtimes_forget(struct runtimes *runtimes, const struct live_process *process)
{
    g_hash_table_remove(runtimes->residents, process);
}

void runtimes_end_drain(struct runtimes *runtimes)
{
    memory_flush(runtimes->memory);
}

enum walk_end runtimes_step(struct runtimes *runtimes, const struct live_process *process,
                            struct cursor *cursor, struct stack_memory *memory, GArray *notes)
{
    struct resident *resident = runtimes ? g_hash_table_lookup(runtimes->residents, process) : NULL;
    for (int kind = 0; resident && kind < RUNTIME_KINDS; kind++) {
        if (!resident->states[kind] || !runtime_table[kind]->step)
            continue;
        struct frame_note note = {0};
        enum walk_end end =
            runtime_table[kind]->step(resident->states[kind], cursor, memory, &note);
        if (note.key)
            g_array_append_val(notes, note);
        return end;
    }
    return step_by_frame_pointer(cursor, memory);
}

static void add_frames(struct runtimes *runtimes, struct resident *resident,
                       struct runtime_stack *stack)
{
    for (int kind = 0; kind < RUNTIME_KINDS; kind++) {
        const struct runtime *runtime = runtime_table[kind];
        if (!runtime->mark && memchr(stack->states, NATIVE_GENERATED, stack->frame_count))
            attach(runtimes, resident, kind, NULL, 0);
        if (resident->states[kind] && runtime->add_frames)
            runtime->add_frames(resident->states[kind], stack);
    }
}

void runtimes_add_frames(struct runtimes *runtimes, const struct live_process *process,
                         struct runtime_stack *stack)
{
    struct resident *resident = g_hash_table_lookup(runtimes->residents, process);
    if (!resident)
        return;
    const struct runtime_setup *setup = resident->target.setup;
    const struct attachment *asleep =
        setup ? attachments_next(&stack->attachments, ATTACHED_ASLEEP) : NULL;
    if (!asleep) {
        add_frames(runtimes, resident, stack);
        return;
    }
    g_autoptr(GArray) notes = g_array_new(FALSE, FALSE, sizeof(struct frame_note));
    g_autoptr(GByteArray) attached = g_byte_array_new();
    g_array_append_vals(notes, stack->notes, stack->note_count);
    memory_flush(runtimes->memory);
    asleep_read(&(struct asleep){runtimes->memory, process, asleep->key, notes, attached}, setup,
                stack->frames, stack->frame_count);
    if (attached->len)
        runtimes_take(runtimes, process,
                      (struct attachments){attached->data, attached->data + attached->len}, NULL);
    stack->notes = (const void *)notes->data;
    stack->note_count = notes->len;
    add_frames(runtimes, resident, stack);
    stack->note_count = 0;
}

void runtimes_take(struct runtimes *runtimes, const struct live_process *process,
                   struct attachments attachments, const struct tag_sink *sink)
{
    struct resident *resident = g_hash_table_lookup(runtimes->residents, process);
    for (int kind = 0; resident && kind < RUNTIME_KINDS; kind++) {
        if (resident->states[kind] && runtime_table[kind]->take)
            runtime_table[kind]->take(resident->states[kind], attachments, sink);
    }
}

#include "probe/program.h"

#include "base/array.h"
#include "base/clock.h"
#include "unwind/sighting.h"

#define ZONE_SIZE 4096
#define THREAD_SEARCH_GAP (20 * MILLISECOND)

static const struct {
    uint32_t most;
    const char *loss;
} name_limits[NAME_KINDS] = {
    [NAME_LABEL] = {4096, "labels shortened in a process with too many different ones"},
    [NAME_BARE_LABEL] = {1024, "labels unnamed in a process with too many different names"},
    [NAME_TAG] = {65536, "tags left out in a process with too many different ones"},
    [NAME_MARKER] = {1024, "markers dropped in a process with too many different names"},
};

static void program_free(void *pointer)
{
    struct program *program = pointer;
    table_clear(&program->names);
    g_queue_clear(&program->cause_order);
    GHashTable *tables[] = {program->activities, program->intervals, program->causes,
                            program->queued,     program->counters,  program->threads};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(program);
}

void programs_init(struct programs *programs)
{
    programs->by_process = g_hash_table_new_full(NULL, NULL, NULL, program_free);
    programs->spent = g_ptr_array_new_with_free_func(g_free);
    programs->zone = msgpack_zone_new(ZONE_SIZE);
}

void programs_clear(struct programs *programs)
{
    g_hash_table_unref(programs->by_process);
    g_ptr_array_unref(programs->spent);
    msgpack_zone_free(programs->zone);
}

/* Numbers of 64 bits serve as pointers. Each value is one block of memory. */
static GHashTable *table_by_number(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

struct program *programs_get(struct programs *programs, struct live_process *process)
{
    struct program *program = programs_find(programs, process);
    if (program)
        return program;
    program = g_new(struct program, 1);
    *program = (struct program){
        .process = process,
        .activities = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .intervals = table_by_number(),
        .causes = table_by_number(),
        .queued = g_hash_table_new(NULL, NULL),
        .counters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .threads = table_by_number(),
    };
    table_init(&program->names, sizeof(struct known_name), sizeof(uint64_t));
    g_hash_table_insert(programs->by_process, process, program);
    return program;
}

void programs_count_loss(struct programs *programs, const char *what)
{
    profile_add_tally(programs->window->profile, TALLY_LOSS, what, 1);
}

struct known_name *program_name(struct programs *programs, struct program *program,
                                enum name_kind kind, uint64_t hash)
{
    if (program->window != programs->window->number) {
        program->window = programs->window->number;
        table_truncate(&program->names, 1);
        memset(program->name_counts, 0, sizeof program->name_counts);
    }
    struct known_name name = {hash + kind};
    uint32_t id = table_find(&program->names, &name);
    if (id != NONE)
        return table_row(&program->names, id);
    if (program->name_counts[kind] == name_limits[kind].most) {
        programs_count_loss(programs, name_limits[kind].loss);
        return NULL;
    }
    program->name_counts[kind]++;
    return table_intern_row(&program->names, &name);
}

static void activity_clear(void *activity)
{
    g_free(((struct activity *)activity)->text);
}

GArray *program_activities(struct program *program, uint32_t tid, bool create)
{
    GArray *activities = g_hash_table_lookup(program->activities, GUINT_TO_POINTER(tid));
    if (!activities && create) {
        activities = g_array_new(FALSE, FALSE, sizeof(struct activity));
        g_array_set_clear_func(activities, activity_clear);
        g_hash_table_insert(program->activities, GUINT_TO_POINTER(tid), activities);
    }
    return activities;
}

static void search_threads(struct programs *programs, struct program *program)
{
    g_hash_table_remove_all(program->threads);
    g_autoptr(GArray) threads = task_lister_run(programs->tasks, program->process->pid);
    ARRAY_FOREACH (const struct task_entry, thread, threads) {
        if (thread->record.image == program->process->image)
            g_hash_table_insert(program->threads, GUINT_TO_POINTER(thread->own_tid),
                                g_memdup2(&thread->record, sizeof thread->record));
    }
}

struct live_thread *program_find_thread(struct programs *programs, struct program *program,
                                        uint32_t own_tid, int64_t now)
{
    if (!g_hash_table_contains(program->threads, GUINT_TO_POINTER(own_tid)) &&
        now >= program->next_thread_search) {
        search_threads(programs, program);
        program->next_thread_search = clock_monotonic() + THREAD_SEARCH_GAP;
    }
    const struct record *seen = g_hash_table_lookup(program->threads, GUINT_TO_POINTER(own_tid));
    /* The process may be gone by now. Outside a container both ids are the same. */
    struct live_thread *thread = tracker_find_thread(programs->tracker, seen ? seen->tid : own_tid);
    if (thread && thread->process == program->process)
        return thread;
    return seen && !program->process->retired ? sighting_take(programs->tracker, seen) : NULL;
}

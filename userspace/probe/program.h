/* What cprof remembers of a process that has sent labels or markers. All of it is bounded. */
#pragma once

#include "capture/tasks.h"
#include "probe/message.h"
#include "process/tracker.h"
#include "unwind/unwinder.h"

/* What a process may bring only so many different ones of into a window. */
enum name_kind {
    NAME_LABEL,
    NAME_BARE_LABEL,
    NAME_TAG,
    NAME_MARKER,
    NAME_KINDS,
};

struct known_name {
    uint64_t hash;
    /* key ends */
    uint32_t ids[2]; /* in the window; zero at first */
};

/* Something that a thread began and has not ended. */
struct activity {
    uint64_t id;    /* of its interval, or 0 */
    uint32_t role;  /* ROLE_RECORDS for a task */
    uint64_t place; /* on the stack, for a pair of probes */
    int64_t since;  /* when a task was queued */
    int64_t start;
    char *text; /* of a label */
};

struct program {
    struct live_process *process;
    uint32_t window; /* that the next two are for */
    struct table names;
    uint32_t name_counts[NAME_KINDS];
    GHashTable *activities; /* by tid: an array of struct activity, outermost first */
    GHashTable *intervals;  /* by id */
    GHashTable *causes;     /* by id */
    GQueue cause_order;
    size_t held_bytes;  /* in those two */
    GHashTable *queued; /* by id: since when */
    GHashTable *counters;
    GHashTable *threads; /* struct record by the tid that the program knows */
    int64_t next_thread_search;
    int64_t second; /* in which it has sent `extra_records` beyond the first of each probe */
    int64_t extra_records;
    int64_t last_loss; /* of a record in the kernel */
};

struct programs {
    struct window *window;
    struct tracker *tracker;
    struct task_lister *tasks;
    const GArray *specs;
    int64_t
        rate; /* the kernel side counts probes against it, and this side their further records */
    /* Puts the record's stack above `floor` into a marker. The record lasts until the next drain.
     */
    void (*add_stack)(void *context, uint32_t marker, const struct record *record,
                      struct live_thread *thread, uint64_t floor);
    void *context;

    GHashTable *by_process;
    GPtrArray *spent; /* records that a stack may still be read from */
    msgpack_zone *zone;
    uint64_t last_pair;
    bool save_requested;
};

/* The fields up to `context` must be set. */
void programs_init(struct programs *programs);
void programs_clear(struct programs *programs);

static inline struct program *programs_find(const struct programs *programs,
                                            const struct live_process *process)
{
    return g_hash_table_lookup(programs->by_process, process);
}

struct program *programs_get(struct programs *programs, struct live_process *process);
void programs_count_loss(struct programs *programs, const char *what);

/* NULL, and counted as a loss, for a new one past the limit. It lasts until the next call. */
struct known_name *program_name(struct programs *programs, struct program *program,
                                enum name_kind kind, uint64_t hash);
/* NULL if the thread has none, unless `create` is set. */
GArray *program_activities(struct program *program, uint32_t tid, bool create);
/* One of the program's threads by the id that it has in its own PID namespace, or NULL. */
struct live_thread *program_find_thread(struct programs *programs, struct program *program,
                                        uint32_t own_tid, int64_t now);

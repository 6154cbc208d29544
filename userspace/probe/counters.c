#include "probe/counters.h"

#include "base/clock.h"

#define COUNTERS_MAX 256
#define SOURCES_MAX 4

struct live_counter {
    uint64_t level; /* wraps, as the program's own sums do */
    enum counter_unit unit;
    struct window_row last; /* reading */
    int64_t last_since;
    struct {
        uint64_t id; /* of the sum that a module keeps */
        uint64_t total;
    } sources[SOURCES_MAX];
    char name[];
};

static struct live_counter *get_counter(struct program *program, const char *name)
{
    struct live_counter *counter = g_hash_table_lookup(program->counters, name);
    if (!counter && g_hash_table_size(program->counters) < COUNTERS_MAX) {
        size_t size = strlen(name) + 1;
        counter = g_malloc0(sizeof *counter + size);
        g_hash_table_insert(program->counters, memcpy(counter->name, name, size), counter);
    }
    return counter;
}

/* The difference of two totals includes the changes whose records were dropped. */
static uint64_t true_change(struct live_counter *counter, const struct probe_message *message)
{
    for (size_t i = 0; message->id && message->field_count > 1 && i < SOURCES_MAX; i++) {
        uint64_t id = counter->sources[i].id;
        if (id && id != message->id)
            continue;
        uint64_t total = message->fields[1].number;
        uint64_t change =
            id ? total - counter->sources[i].total : (uint64_t)message->fields[0].number;
        counter->sources[i].id = message->id;
        counter->sources[i].total = total;
        return change;
    }
    return message->fields[0].number;
}

static void add_reading(struct window *window, struct program *program,
                        struct live_counter *counter, int64_t time)
{
    window_add_reading(window, program->process, counter->name, counter->unit, time,
                       (int64_t)counter->level);
    counter->last = (struct window_row){window->number, window->profile->readings.count - 1};
    counter->last_since = time;
}

void counters_take(struct programs *programs, struct program *program,
                   const struct probe_message *message, int64_t time)
{
    struct window *window = programs->window;
    struct live_counter *counter = get_counter(program, message->name);
    if (!counter) {
        programs_count_loss(programs, "changes dropped in a process with too many counters");
        return;
    }
    if (!counter->last.window && message->fields[0].format == FIELD_BYTES)
        counter->unit = COUNTER_BYTES;
    else if (counter->last.window && counter->last.window != window->number)
        add_reading(window, program, counter, window->start);
    counter->level = message->kind == CPROF_RECORD_COUNTER_SET
                         ? (uint64_t)message->fields[0].number
                         : counter->level + true_change(counter, message);
    if (counter->last.window == window->number && time - counter->last_since < MILLISECOND)
        profile_readings(window->profile)[counter->last.id].level = (int64_t)counter->level;
    else
        add_reading(window, program, counter, time);
}

void counters_close_window(struct programs *programs, struct program *program)
{
    GHashTableIter counters;
    g_hash_table_iter_init(&counters, program->counters);
    for (struct live_counter *counter;
         g_hash_table_iter_next(&counters, NULL, (void **)&counter);) {
        if (counter->last.window != programs->window->number)
            add_reading(programs->window, program, counter, programs->window->start);
    }
}

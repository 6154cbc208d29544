/* Runs the search for probes on a thread of its own, and tells it what the processes do. */
#include <stdatomic.h>

#include "agent/agent.h"
#include "agent/changes.h"
#include "agent/command.h"
#include "agent/ledger.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "probe/finder.h"

#define REVIEW_INTERVAL (300 * MILLISECOND)
#define NOTES_MAX 16384
#define WARNINGS_MAX 20

struct note {
    enum change_kind kind;
    uint32_t pid;
    uint32_t parent_pid;
    struct mapping mapping;
};

struct prober {
    struct recorder *recorder;
    struct ledger *ledger;
    const GArray *specs;
    struct worker *worker;
    struct finder *finder; /* the worker's, as is the next */
    GHashTable *warnings;
    GArray *notes; /* not yet handed over */
    int64_t next_review;
    int64_t tallied_cpu;
    /* Written by the worker. */
    atomic_bool is_working;
    atomic_bool wants_reviews;
    _Atomic int64_t reader_cpu;
    _Atomic uint64_t matched;
};

static void note_clear(void *note)
{
    g_clear_pointer(&((struct note *)note)->mapping.backing, backing_unref);
}

static GArray *notes_new(void)
{
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(struct note));
    g_array_set_clear_func(notes, note_clear);
    return notes;
}

static void publish(struct prober *prober)
{
    prober->wants_reviews = finder_is_busy(prober->finder);
    struct binary_reader_cost cost = finder_cost(prober->finder);
    ledger_add_probe_reader(prober->ledger, cost.cpu - prober->reader_cpu, cost.parser);
    prober->reader_cpu = cost.cpu;
    prober->matched = finder_matched_specs(prober->finder);
    prober->is_working = false;
}

static void warn_once(struct prober *prober)
{
    g_autoptr(GError) problem = finder_take_problem(prober->finder);
    if (problem && g_hash_table_size(prober->warnings) < WARNINGS_MAX &&
        g_hash_table_add(prober->warnings, g_strdup(problem->message)))
        log_warning("%s", problem->message);
}

static void work(void *context, void *item)
{
    struct prober *prober = context;
    g_autoptr(GArray) notes = item;
    bool must_scan = false;
    ARRAY_FOREACH (const struct note, note, notes) {
        must_scan |= note->kind == CHANGE_LOST;
        if (note->kind == CHANGE_MAP)
            finder_see_mapping(prober->finder, note->pid, &note->mapping);
        else if (note->kind != CHANGE_LOST)
            finder_see_start(prober->finder, note->pid, note->parent_pid);
    }
    if (must_scan)
        finder_scan(prober->finder);
    finder_review(prober->finder);
    warn_once(prober);
    publish(prober);
}

static void expect_command(struct finder *finder, const struct config *config, uint32_t pid)
{
    g_autofree char *program = g_find_program_in_path(config->command[0]);
    g_autofree char *linker = program ? finder_expect(finder, pid, program) : NULL;
    g_auto(GStrv) libraries = linker ? command_libraries(linker, program, config->caller) : NULL;
    for (char **library = libraries; library && *library; library++)
        g_free(finder_expect(finder, pid, *library));
}

/* For a pid or command, a probe that was asked for and cannot be had is an error. */
static bool attach_now(struct prober *prober, struct agent *agent, GError **error)
{
    if (prober->recorder->unborn_pid)
        expect_command(prober->finder, agent_config(agent), prober->recorder->unborn_pid);
    else
        finder_scan(prober->finder);
    finder_review(prober->finder);
    /* What the user did not ask for is no reason to give up. */
    if (!prober->specs->len && !config_has(agent_config(agent), FEATURE_ALLOC))
        warn_once(prober);
    publish(prober);
    GError *problem = finder_take_problem(prober->finder);
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}

static void change_seen(void *state, const struct change *change)
{
    struct prober *prober = state;
    bool is_of_process =
        change->kind == CHANGE_FORK || change->kind == CHANGE_EXEC || change->kind == CHANGE_MAP;
    if (is_of_process ? !capture_may_sample(prober->recorder->capture, change->pid)
                      : change->kind != CHANGE_LOST)
        return;
    struct note note = {change->kind, change->pid, change->parent_pid};
    if (prober->notes->len == NOTES_MAX) {
        g_array_set_size(prober->notes, 0);
        note.kind = CHANGE_LOST;
    } else if (change->kind == CHANGE_MAP) {
        note.mapping = changes_mapping(prober->recorder, change);
        if (!note.mapping.backing)
            return;
    }
    g_array_append_val(prober->notes, note);
}

static void tick(void *state, int64_t now)
{
    struct prober *prober = state;
    if (prober->is_working ||
        (!prober->notes->len && (!prober->wants_reviews || now < prober->next_review)))
        return;
    prober->is_working = true;
    prober->next_review = now + REVIEW_INTERVAL;
    worker_add(prober->worker, work, prober, prober->notes);
    prober->notes = notes_new();
}

static void window_closing(void *state, struct profile *window)
{
    struct prober *prober = state;
    int64_t cpu = prober->reader_cpu;
    profile_add_tally(window, TALLY_COST, "finding probes", cpu - prober->tallied_cpu);
    prober->tallied_cpu = cpu;
}

static bool finish(void *state, GError **error)
{
    struct prober *prober = state;
    for (guint i = 0; i < prober->specs->len; i++) {
        const struct spec *spec = &g_array_index(prober->specs, struct spec, i);
        if (!(prober->matched >> i & 1))
            log_warning("nothing was recorded for '%s': no target had loaded a file named '%s'",
                        spec->name, spec->file);
    }
    return true;
}

#define OWN_FEATURES (FEATURE_BIT(MARKERS) | FEATURE_BIT(ALLOC))

static bool wanted(const struct config *config)
{
    return config->features & OWN_FEATURES;
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct prober *prober = state;
    const struct config *config = agent_config(agent);
    struct recorder *recorder = agent_recorder(agent);
    struct probe_wishes wishes = {
        .specs = config->specs,
        .markers = config_has(config, FEATURE_MARKERS),
        .allocations = config_has(config, FEATURE_ALLOC),
        .is_every_process = config->all && !config->included_names && !config->excluded_names,
    };
    *prober = (struct prober){
        .recorder = recorder,
        .ledger = agent_ledger(agent),
        .specs = config->specs,
        .worker = worker_new("cprof-probes"),
        .finder = finder_new(recorder->capture, recorder->tasks, &wishes),
        .warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .notes = notes_new(),
    };
    if (config_is_focused(config))
        return attach_now(prober, agent, error);
    change_seen(prober, &(struct change){CHANGE_LOST});
    return true;
}

static void clear(void *state)
{
    struct prober *prober = state;
    if (!prober->worker)
        return;
    worker_free(prober->worker);
    finder_free(prober->finder);
    g_hash_table_unref(prober->warnings);
    g_array_unref(prober->notes);
}

const struct part prober_part = {
    .state_size = sizeof(struct prober),
    .wanted = wanted,
    .features = OWN_FEATURES,
    .start = start,
    .tick = tick,
    .change_seen = change_seen,
    .window_closing = window_closing,
    .finish = finish,
    .clear = clear,
};

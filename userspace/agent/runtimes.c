/* The feature `runtimes`: gives the unwinder the language runtimes, and samples their tags. */
#include "agent/session.h"
#include "unwind/script_frames.h"

struct runtimes_state {
    struct recorder *recorder;
    struct runtimes *runtimes;
};

struct tagging {
    struct profile *profile;
    uint32_t *tags;
};

static bool wanted(const struct config *config)
{
    return config_has(config, FEATURE_RUNTIMES) && config->unwind != UNWIND_LEAF;
}

static void set_setup(void *capture, struct runtime_key key, const struct runtime_setup *setup)
{
    capture_set_runtime_setup(capture, key, setup);
}

static bool start(void *context, struct agent *agent, GError **error)
{
    struct runtimes_state *state = context;
    struct recorder *recorder = state->recorder = agent->recorder;
    struct runtime_kernel kernel = {set_setup, recorder->capture,
                                    capture_known_functions(recorder->capture)};
    state->runtimes = runtimes_new(unwinder_reader(recorder->unwinder), recorder->files, &kernel);
    unwinder_set_runtimes(recorder->unwinder, state->runtimes);
    return true;
}

static void add_tag(void *context, const char *key, const char *value)
{
    const struct tagging *tagging = context;
    struct profile *profile = tagging->profile;
    *tagging->tags = profile_set_tag(profile, *tagging->tags, profile_intern(profile, key),
                                     profile_intern(profile, value));
}

static void annotate(void *context, const struct record *record, struct live_thread *thread,
                     struct annotations *annotations)
{
    struct runtimes_state *state = context;
    if (!record->user_frames)
        return;
    runtimes_see(state->runtimes, thread->process, (int64_t)record->time);
    struct tagging tagging = {state->recorder->window.profile, &annotations->tags};
    if (record->attached_size)
        runtimes_take(state->runtimes, thread->process, record_attachments(record),
                      &(struct tag_sink){add_tag, &tagging});
}

static void process_changed(void *state, struct live_process *process, const struct change *change)
{
    if (change->kind == CHANGE_MAP && change->inode)
        runtimes_note_file(((struct runtimes_state *)state)->runtimes, process);
}

static void process_removed(void *state, const struct live_process *process)
{
    runtimes_forget(((struct runtimes_state *)state)->runtimes, process);
}

static void tick(void *state, int64_t now)
{
    runtimes_end_drain(((struct runtimes_state *)state)->runtimes);
}

static void clear(void *context)
{
    struct runtimes_state *state = context;
    if (!state->runtimes)
        return;
    unwinder_set_runtimes(state->recorder->unwinder, NULL);
    runtimes_free(state->runtimes);
}

const struct part runtimes_part = {
    .state_size = sizeof(struct runtimes_state),
    .wanted = wanted,
    .start = start,
    .tick = tick,
    .process_changed = process_changed,
    .process_removed = process_removed,
    .annotate = annotate,
    .clear = clear,
};

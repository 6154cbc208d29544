/* The feature alloc: sampled allocations and frees. The prober attaches their probes. */
#include "bpf/allocations.h"

#include "agent/agent.h"
#include "capture/support.h"

struct block {
    uint64_t address;
    uint32_t process;
    /* key ends */
    uint32_t stack;
};

static void decode(void *context, const struct record *record, struct live_thread *thread)
{
    struct recorder *recorder = context;
    struct table *table = &recorder->window.profile->allocations;
    const struct allocation_payload *payload = record_payload(record);
    struct allocation allocation = {
        .time = window_event_time(&recorder->window, (int64_t)record->time),
        .bytes = payload->bytes,
        .address = payload->address,
        .thread = window_thread(&recorder->window, thread),
    };
    struct stack_slot slot = {table, table_append(table, &allocation),
                              offsetof(struct allocation, stack)};
    if (payload->bytes > 0) {
        uint32_t tags = recorder_add_stack(recorder, slot, record, thread, 0);
        profile_allocations(recorder->window.profile)[slot.row].tags = tags;
    }
}

/* A free shows under the stack that allocated, if that was in this window. */
static void window_closing(void *state, struct profile *window)
{
    struct table blocks;
    table_init(&blocks, sizeof(struct block), KEY_BEFORE(block, stack));
    TABLE_FOREACH (struct allocation, event, &window->allocations) {
        struct block key = {event->address, profile_threads(window)[event->thread].process};
        struct block *block = table_intern_row(&blocks, &key);
        if (event->bytes > 0)
            block->stack = event->stack;
        else
            event->stack = block->stack;
    }
    table_clear(&blocks);
}

static bool wanted(const struct config *config)
{
    return config_has(config, FEATURE_ALLOC);
}

static bool prepare(void *state, struct agent *agent, GError **error)
{
    const struct config *config = agent_config(agent);
    if (config->all && !config->included_names)
        return fail_usage(error, "the feature 'alloc' slows every allocation, so it needs chosen "
                                 "processes: --pid, --cgroup, --comm or a command");
    return support_check_return_probes(error);
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct recorder *recorder = agent_recorder(agent);
    recorder->decoders[RECORD_ALLOCATION] = (struct decoder){decode, recorder};
    return true;
}

const struct part allocations_part = {
    .wanted = wanted,
    .prepare = prepare,
    .start = start,
    .window_closing = window_closing,
};

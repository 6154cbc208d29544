#include "view/dump.h"

#include "agent/agent.h"
#include "base/clock.h"
#include "cli/command.h"
#include "profile/merge.h"

/* Long enough for each running thread to be sampled. All others are read as they wait. */
#define LOOK (30 * MILLISECOND)

static const struct option_group options = {
    "Target",
    (const struct option[]){
        {"pid", 'p', OPTION_LIST, offsetof(struct config, pids), "PID[,PID]",
         "these processes and their children", .splits_at_spaces = true},
        {"threads", 0, OPTION_LIST, offsetof(struct config, threads), "LIST",
         "only threads whose name holds one of these texts"},
        {"debug-dir", 0, OPTION_REPEATED, offsetof(struct config, debug_dirs), "DIR",
         "also look here for debug files"},
        {0},
    },
};

static void keep_window(void *all, const struct profile *window)
{
    profile_merge(all, window);
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    struct config *config = settings;
    if (!config->pids && *invocation->operands)
        config->pids = g_strdupv(invocation->operands);
    if (!config->pids)
        return fail_usage(error, "say whose threads to show: --pid PID");
    AUTO(profile) all = profile_new();
    config->duration = LOOK;
    config->take_window = keep_window;
    config->take_window_context = all;
    if (!config_complete(config, error))
        return EXIT_FAILURE;
    config->features |= FEATURE_BIT(WALL);
    int status = agent_run(config, error);
    dump_print(all);
    return status;
}

const struct cli_command dump_command = {
    .name = "dump",
    .usage = "--pid PID [options]",
    .summary = "Print every thread's present stack, without stopping the process",
    .settings_size = sizeof(struct config),
    .groups = {{&options}},
    .run = run,
};

#include "view/top.h"

#include "agent/agent.h"
#include "base/clock.h"
#include "cli/filter_options.h"
#include "cli/record_options.h"

struct top_settings {
    struct config config;
    struct filter_terms terms;
};

static const struct option_group options = {
    "Screen",
    (const struct option[]){
        {"window", 'w', OPTION_DURATION, offsetof(struct config, window), "TIME",
         "how much each screen shows (2s)", 100 * MILLISECOND, HOUR},
        {0},
    },
};

static int run(void *context, const struct invocation *invocation, GError **error)
{
    struct top_settings *settings = context;
    struct config *config = &settings->config;
    if (*invocation->operands || invocation->trailing) {
        fail_usage(error, "top watches what is running already; choose it with --pid or --cgroup");
        return ERROR_USAGE;
    }
    config->all |= !config->pids && !config->cgroup;
    config->window = config->window ?: 2 * SECOND;
    AUTO(filter) filter = filter_new(&settings->terms, error);
    if (!filter || !config_complete(config, error))
        return EXIT_FAILURE;
    AUTO(top) top = top_new(filter);
    config->take_window = top_show;
    config->take_window_context = top;
    return agent_run(config, error);
}

const struct cli_command top_command = {
    .name = "top",
    .usage = "[--pid PID | --cgroup PATH] [options]",
    .summary = "Show the busiest processes and functions, live",
    .details = "It watches every process unless told otherwise, and stores nothing.\n",
    .settings_size = sizeof(struct top_settings),
    .groups = {{&options},
               {&target_options},
               {&sampling_options},
               {&filter_options, offsetof(struct top_settings, terms)}},
    .run = run,
};

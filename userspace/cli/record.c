#include <stdio.h>

#include "agent/agent.h"
#include "cli/command.h"
#include "cli/kube_options.h"
#include "cli/operation_options.h"
#include "cli/record_options.h"
#include "cli/upload_options.h"
#include "profile/measure.h"

static void list_features(void)
{
    static const char *const defaults[] = {[OFF] = "off", [ON] = "on", [ON_WHEN_FOCUSED] = "on*"};
    printf("%-14s %-8s %s\n", "FEATURE", "DEFAULT", "WHAT IT RECORDS, AND WHAT IT COSTS");
    for (int i = 0; i < FEATURE_COUNT; i++) {
        const struct feature_row *feature = &feature_rows[i];
        printf("%-14s %-8s %s\n%23s cost: %s\n", feature->name, defaults[feature->by_default],
               feature->records, "", feature->cost);
    }
    puts("\n* for a pid or command, not for --all or --cgroup");
}

/* A word that came without "--" before it may not be meant as a program. */
static bool check_command_word(const struct config *config, const struct invocation *invocation,
                               GError **error)
{
    if (!config->command || invocation->has_dashes)
        return true;
    const char *word = config->command[0];
    if (config->pids && g_ascii_isdigit(*word))
        return fail_usage(error, "--pid: join several with commas, or put them in quotes");
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        if (g_str_equal(word, (*command)->name))
            return fail_usage(
                error,
                "put '%s' before the options; to profile a program of that name, put -- before it",
                word);
    }
    return true;
}

static bool check_measure(const struct config *config, GError **error)
{
    enum feature needed = measure_is_time(config->measure) ? FEATURE_WALL : FEATURE_ALLOC;
    return config->measure == MEASURE_CPU || features_have(config->features, needed) ||
           fail_usage(error, "--measure %s needs --features +%s", measure_choices[config->measure],
                      feature_rows[needed].name);
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    struct config *config = settings;
    if (config->feature_list && g_ascii_strcasecmp(config->feature_list[0], "help") == 0) {
        list_features();
        return EXIT_SUCCESS;
    }
    if (invocation->trailing && *invocation->trailing)
        config->command = invocation->trailing;
    config->upload.settings.format = config->format;
    config->upload.measure = config->measure;
    config->caller = invocation->caller;
    bool is_valid = check_command_word(config, invocation, error) &&
                    config_complete(config, error) && check_measure(config, error);
    return is_valid ? agent_run(config, error) : EXIT_FAILURE;
}

const struct cli_command record_command = {
    .name = "record",
    .usage = "(--all | --pid PID | --cgroup PATH) [options]  or  [options] -- COMMAND [ARG...]",
    .summary = "Sample stacks into windows and profiles (the default command)",
    .details = "Examples:\n"
               "  sudo cprof --all -d 30s -o host.json.gz\n"
               "  sudo cprof -o build.folded -- make -j8\n",
    .runs_program = true,
    .settings_size = sizeof(struct config),
    .set_defaults = operation_set_defaults,
    .groups = {{&target_options},
               {&sampling_options},
               {&probe_options},
               {&output_options},
               {&retention_options, offsetof(struct config, retention)},
               {&destination_options, offsetof(struct config, upload)},
               {&upload_options, offsetof(struct config, upload)},
               {&kube_options, offsetof(struct config, kube)},
               {&operation_options}},
    .run = run,
};

#include "agent/config.h"

#include "agent/thread_filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "binary/debuginfod.h"
#include "probe/spec.h"
#include "store/store.h"

#define RING_WINDOWS 10
#define MAX_CPU_WIDE 1.0
#define MAX_MEMORY_WIDE (INT64_C(256) * 1024 * 1024)

const char *const unwind_mode_names[] = {
    [UNWIND_AUTO] = "auto", [UNWIND_FP] = "fp", [UNWIND_LEAF] = "leaf", NULL};

static bool check_target(const struct config *config, GError **error)
{
    int targets = config->all + !!config->pids + !!config->cgroup + !!config->command;
    if (targets == 0)
        return fail_usage(error,
                          "say what to profile: --all, --pid PID, --cgroup PATH or -- COMMAND");
    return targets == 1 ||
           fail_usage(error, "choose only one target: --all, --pid, --cgroup or -- COMMAND");
}

static bool check_tags(char **tags, GError **error)
{
    for (; tags && *tags; tags++) {
        const char *equals = strchr(*tags, '=');
        if (!equals || equals == *tags)
            return fail_usage(error, "--tag: '%s' is not KEY=VALUE", *tags);
    }
    return true;
}

static bool complete_markers(struct config *config, GError **error)
{
    const char *text = config->marker_rate_text;
    config->marker_rate = config_is_focused(config) ? MARKER_RATE_FOCUSED : MARKER_RATE_WIDE;
    if (text && (!units_parse_frequency(text, &config->marker_rate, NULL) ||
                 config->marker_rate > INT32_MAX))
        return fail_usage(error, "--marker-rate: '%s' is not a number such as 20000, or 0", text);
    if (!(config->specs = specs_parse(config->marker_specs, config->label_specs, error)))
        return false;
    return config_has(config, FEATURE_MARKERS) || !config->specs->len ||
           fail_usage(error, "--marker and --label need the feature 'markers'");
}

bool config_complete(struct config *config, GError **error)
{
    if (!check_target(config, error) || !check_tags(config->tags, error) ||
        !thread_filter_check(config->threads, error))
        return false;
    if (config->command && g_strcmp0(config->output, "-") == 0)
        return fail_usage(error, "-o -: standard output belongs to the command; name a file");
    bool focused = config_is_focused(config);
    if (!config->frequency)
        config->frequency = focused ? FREQUENCY_FOCUSED : FREQUENCY_WIDE;
    if (!config->window)
        config->window = MINUTE;
    if (config->ring)
        config->window = CLAMP(config->ring / RING_WINDOWS, 10 * MILLISECOND, config->window);
    if (config->max_cpu < 0)
        config->max_cpu = config->all && !config->event_text ? MAX_CPU_WIDE : 0;
    if (config->max_memory < 0)
        config->max_memory = config->all ? MAX_MEMORY_WIDE : 0;
    config->io_threshold = config->io_threshold ?: 100 * MICROSECOND;
    config->jank_threshold = config->jank_threshold ?: 50 * MILLISECOND;
    if (config->debuginfod_urls)
        text_list_append(&config->debug_dirs, debuginfod_cache_folder());
    if (config->event_text && !sampled_event_parse(config->event_text, &config->event, error))
        return false;
    if (!config->data)
        config->data = g_strdup(STORE_DEFAULT_PATH);
    config->features = features_default(focused);
    g_autofree char *list = config->feature_list ? g_strjoinv(",", config->feature_list) : NULL;
    return (!list || features_apply(list, focused, &config->features, error)) &&
           complete_markers(config, error);
}

bool config_keeps_windows(const struct config *config)
{
    return !config->take_window;
}

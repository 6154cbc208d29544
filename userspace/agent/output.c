/* Where closed windows go: the data folder, and -o. */
#include "agent/agent.h"
#include "base/log.h"
#include "export/export.h"
#include "store/store.h"

struct output {
    const struct config *config;
    uint64_t run;
    struct store *store;
    struct export_target *target;
    char *last_written;
    unsigned windows;
    unsigned failures;
};

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct output *output = state;
    const struct config *config = output->config = agent_config(agent);
    output->run = agent_run_id(agent);
    const struct export_format *format = NULL;
    if (config->format && !(format = export_format_find(config->format, error)))
        return false;
    /* The output first, so that a mistake in it leaves no data folder behind. */
    if (config->output &&
        !(output->target = export_target_open(config->output, format, config->caller, error)))
        return false;
    output->store = store_open(config->data, config->caller, error);
    if (output->store && !output->target)
        output->target = export_target_open(config->data, format, config->caller, error);
    return output->store && output->target;
}

static bool export(struct output *output, const struct profile *profile, GError **error)
{
    g_autofree char *name = store_window_name(profile);
    char *path = export_target_write(output->target, profile, name, error);
    if (path) {
        g_free(output->last_written);
        output->last_written = path;
    }
    return path;
}

static void note_failure(struct output *output, GError **error)
{
    log_error("%s", (*error)->message);
    g_clear_error(error);
    output->failures++;
}

static void window_closed(void *state, const struct profile *window)
{
    struct output *output = state;
    GError *error = NULL;
    output->windows++;
    if (!store_write(output->store, window, &error))
        note_failure(output, &error);
    if (export_target_is_folder(output->target) && !export(output, window, &error))
        note_failure(output, &error);
}

static void say_where(const struct output *output)
{
    const char *data = output->config->data;
    bool is_split = export_target_is_folder(output->target) && output->windows > 1;
    if (is_split)
        log_info("wrote %u profiles, the last as %s", output->windows, output->last_written);
    else if (!g_str_equal(output->last_written, "-"))
        log_info("wrote %s", output->last_written);
    if (export_target_is_json(output->target))
        log_info("to open it, drop it on https://profiler.firefox.com (nothing is uploaded)");
    g_autofree char *quoted = g_shell_quote(data);
    log_info("%u window%s kept in %s; 'cprof export %s%s-o FILE' makes one profile of the run",
             output->windows, output->windows == 1 ? " is" : "s are", data,
             g_str_equal(data, STORE_DEFAULT_PATH) ? "" : quoted,
             g_str_equal(data, STORE_DEFAULT_PATH) ? "" : " ");
}

static bool finish(void *state, GError **error)
{
    struct output *output = state;
    if (!export_target_is_folder(output->target)) {
        AUTO(profile) run = store_read_run(output->store, output->run, error);
        if (!run || !export(output, run, error))
            return false;
    }
    if (output->last_written)
        say_where(output);
    return !output->failures || fail(error, "%u files could not be written", output->failures);
}

static void clear(void *state)
{
    struct output *output = state;
    g_clear_pointer(&output->target, export_target_free);
    g_clear_pointer(&output->store, store_free);
    g_free(output->last_written);
}

const struct part output_part = {
    .state_size = sizeof(struct output),
    .wanted = config_keeps_windows,
    .prepare = prepare,
    .window_closed = window_closed,
    .finish = finish,
    .clear = clear,
};

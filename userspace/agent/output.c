/* Where closed windows go: the data folder, and -o. */
#include "agent/output.h"

#include "agent/ledger.h"
#include "agent/uploads.h"
#include "base/log.h"
#include "export/export.h"
#include "store/store.h"
#include "unwind/late_names.h"

struct output {
    struct agent *agent;
    const struct config *config;
    uint64_t run;
    struct store *store;
    struct retention retention;
    struct export_target *target; /* NULL when windows are only uploaded */
    char *last_stored;            /* NULL if the latest window could not be */
    char *last_written;
    unsigned windows;
    unsigned failures;
    bool is_failing;
};

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct output *output = state;
    const struct config *config = output->config = agent_config(agent);
    output->agent = agent;
    output->run = agent_run_id(agent);
    const struct export_format *format = NULL;
    if (config->format && !(format = export_format_find(config->format, error)))
        return false;
    /* The output first, so that a mistake in it leaves no data folder behind. */
    if (config->output &&
        !(output->target = export_target_open(config->output, format, config->caller, error)))
        return false;
    output->store = store_open(config->data, config->caller, error);
    if (output->store && !output->target && !config->upload.urls &&
        !(output->target = export_target_open(config->data, format, config->caller, error)))
        return false;
    if (output->target)
        export_target_set_options(output->target, &(struct export_options){config->measure});
    return output->store;
}

static bool writes_one_file(const struct output *output)
{
    return output->target && !export_target_is_folder(output->target);
}

static void on_removing(void *agent, const char *name)
{
    uploads_withdraw(agent, name);
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct output *output = state;
    g_autoptr(GStrvBuilder) endings = g_strv_builder_new();
    g_strv_builder_add(endings, STORE_WINDOW_ENDING);
    export_list_endings(endings);
    output->retention = (struct retention){
        .store = output->store,
        .limits = output->config->retention,
        .endings = g_strv_builder_end(endings),
        .keeps_run = writes_one_file(output),
        .kept_run = output->run,
        .removing = on_removing,
        .context = agent,
    };
    return true;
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

/* A disk can stay full for days, so only the first of a run of failures is told. */
static void note_outcome(struct output *output, const GError *error)
{
    if (error && !output->is_failing)
        log_error("%s", error->message);
    else if (!error && output->is_failing)
        log_info("writing works again");
    output->is_failing = error;
    output->failures += error != NULL;
}

static bool store_with_room(struct output *output, const struct profile *window, GError **error)
{
    if (store_write(output->store, window, NULL))
        return true;
    retention_apply(&output->retention, NULL);
    return store_write(output->store, window, error);
}

static void window_closed(void *state, const struct profile *window)
{
    struct output *output = state;
    g_autoptr(GError) error = NULL;
    g_autofree char *name = store_window_name(window);
    bool is_stored = store_with_room(output, window, &error);
    output->windows += is_stored;
    g_free(output->last_stored);
    output->last_stored = is_stored ? g_strdup(name) : NULL;
    uploads_offer(output->agent, output->last_stored);
    if (output->target && !writes_one_file(output))
        export(output, window, error ? NULL : &error);
    note_outcome(output, error);
    retention_apply(&output->retention, name);
    ledger_set_storage(agent_ledger(output->agent),
                       (struct storage){output->retention.size, output->windows, output->failures,
                                        output->retention.removed});
}

struct store *output_store(struct agent *agent)
{
    return ((struct output *)agent_part(agent, PART_output))->store;
}

const char *output_last_stored(struct agent *agent)
{
    return ((struct output *)agent_part(agent, PART_output))->last_stored;
}

static void say_what_was_written(const struct output *output)
{
    if (!writes_one_file(output) && output->windows > 1)
        log_info("wrote %u profiles, the last as %s", output->windows, output->last_written);
    else if (!g_str_equal(output->last_written, "-"))
        log_info("wrote %s", output->last_written);
    if (export_target_is_json(output->target))
        log_info("to open it, drop it on https://profiler.firefox.com (nothing is uploaded)");
}

static void say_what_is_kept(const struct output *output)
{
    const char *data = output->config->data;
    g_autofree char *quoted = g_shell_quote(data);
    log_info("%u window%s stored in %s; 'cprof export %s%s-o FILE' makes one profile of the run",
             output->windows, output->windows == 1 ? " was" : "s were", data,
             g_str_equal(data, STORE_DEFAULT_PATH) ? "" : quoted,
             g_str_equal(data, STORE_DEFAULT_PATH) ? "" : " ");
    if (output->retention.removed)
        log_info("removed the oldest %" G_GINT64_FORMAT " to keep to the --retain limits",
                 output->retention.removed);
}

static bool finish(void *state, GError **error)
{
    struct output *output = state;
    if (writes_one_file(output)) {
        AUTO(profile) run = store_read_run(output->store, output->run, error);
        if (run && output->config->debuginfod_urls) {
            AUTO(late_names) names = late_names_new(output->config->debug_dirs);
            late_names_add(names, run);
        }
        if (!run || !export(output, run, error))
            return false;
    }
    if (output->last_written)
        say_what_was_written(output);
    if (output->windows)
        say_what_is_kept(output);
    return !output->failures ||
           fail(error, "%u of the windows could not be written", output->failures);
}

static void clear(void *state)
{
    struct output *output = state;
    g_clear_pointer(&output->target, export_target_free);
    g_clear_pointer(&output->store, store_free);
    g_strfreev(output->retention.endings);
    g_free(output->last_stored);
    g_free(output->last_written);
}

const struct part output_part = {
    .state_size = sizeof(struct output),
    .wanted = config_keeps_windows,
    .prepare = prepare,
    .start = start,
    .window_closed = window_closed,
    .finish = finish,
    .clear = clear,
};

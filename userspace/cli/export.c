#include "export/export.h"

#include "base/log.h"
#include "cli/command.h"
#include "store/reader.h"
#include "store/store.h"

struct export_settings {
    char *output;
    char *format;
    char *data;
};

#define FIELD(name) offsetof(struct export_settings, name)

static const struct option_group options = {
    "Output",
    (const struct option[]){
        {"output", 'o', OPTION_TEXT, FIELD(output), "PATH",
         "FILE: one profile; DIR/: one for each window; -: standard output"},
        {"format", 0, OPTION_TEXT, FIELD(format), "FORMAT",
         "json (default) or folded; a file's ending implies it"},
        {"data", 0, OPTION_TEXT, FIELD(data), "DIR", "the same as DATA"},
        {0},
    },
};

static bool write_profile(struct export_target *target, const struct profile *profile,
                          GError **error)
{
    g_autofree char *name = store_window_name(profile);
    g_autofree char *path = export_target_write(target, profile, name, error);
    if (path && !g_str_equal(path, "-"))
        log_info("wrote %s", path);
    return path;
}

static bool write_each(struct export_target *target, const struct reader *reader, GError **error)
{
    bool any = false;
    for (guint i = 0; i < reader->windows->len; i++) {
        AUTO(profile) window = reader_read(&g_array_index(reader->windows, struct window_entry, i));
        if (window && !write_profile(target, window, error))
            return false;
        any |= window != NULL;
    }
    return any || fail(error, "no window could be read");
}

static bool export(const struct export_settings *settings, const struct invocation *invocation,
                   GError **error)
{
    if (!settings->output)
        return fail_usage(error, "say where to write: -o FILE, or -o - for standard output");
    const struct export_format *format = NULL;
    if (settings->format && !(format = export_format_find(settings->format, error)))
        return false;
    const char *const data[] = {settings->data, NULL};
    AUTO(reader)
    reader = reader_open(*invocation->operands ? (const char *const *)invocation->operands : data,
                         error);
    if (!reader)
        return false;
    AUTO(export_target)
    target = export_target_open(settings->output, format, invocation->caller, error);
    if (!target)
        return false;
    reader_keep_latest_run(reader);
    if (export_target_is_folder(target))
        return write_each(target, reader, error);
    AUTO(profile) profile = reader_merge(reader, error);
    return profile && write_profile(target, profile, error);
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    return export(settings, invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command export_command = {
    .name = "export",
    .usage = "[DATA] -o PATH [options]",
    .summary = "Write stored windows as a profile",
    .details = "DATA is a data folder (./cprof.data), of which the latest run is taken, or .cprof "
               "files.\n",
    .settings_size = sizeof(struct export_settings),
    .groups = {{&options}},
    .run = run,
};

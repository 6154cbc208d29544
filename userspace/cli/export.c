#include "export/export.h"

#include "base/log.h"
#include "cli/filter_options.h"
#include "cli/finishing.h"
#include "profile/merge.h"
#include "store/store.h"

struct export_settings {
    struct reading_settings reading;
    char *output;
    char *format;
    struct finishing_settings finishing;
};

#define FIELD(name) offsetof(struct export_settings, name)

static const struct option_group options = {
    "Output",
    (const struct option[]){
        {"output", 'o', OPTION_TEXT, FIELD(output), "PATH",
         "FILE: one profile; DIR/: one for each window; -: standard output"},
        {"format", 0, OPTION_TEXT, FIELD(format), "FORMAT", EXPORT_FORMAT_HELP,
         .choices = export_format_names},
        {0},
    },
};

struct writing {
    struct export_target *target;
    struct finishing *finishing;
};

static bool write_profile(const struct writing *writing, struct profile *profile, GError **error)
{
    struct export_target *target = writing->target;
    finishing_apply(writing->finishing, profile);
    g_autofree char *name = store_window_name(profile);
    g_autofree char *path = export_target_write(target, profile, name, error);
    if (path && !g_str_equal(path, "-"))
        log_info("wrote %s", path);
    return path;
}

static bool write_window(void *writing, const struct selected *selected, GError **error)
{
    AUTO(profile) chosen = profile_new();
    profile_merge_events(chosen, selected->window);
    return write_profile(writing, chosen, error);
}

static bool export(const struct export_settings *settings, const struct invocation *invocation,
                   GError **error)
{
    if (!settings->output)
        return fail_usage(error, "say where to write: -o FILE, or -o - for standard output");
    const struct export_format *format = NULL;
    if (settings->format && !(format = export_format_find(settings->format, error)))
        return false;
    AUTO(finishing) finishing = finishing_new(&settings->finishing, invocation->caller, error);
    if (!finishing)
        return false;
    const struct reading_settings *reading = &settings->reading;
    AUTO(selection) selection = reading_select(reading, invocation, error);
    if (!selection)
        return false;
    AUTO(export_target)
    target = export_target_open(settings->output, format, invocation->caller, error);
    if (!target)
        return false;
    struct writing writing = {target, finishing};
    export_target_set_options(target, &(struct export_options){reading->terms.measure});
    /* To weigh what is live, filters keep every thread's frees, and JSON would show their stacks.
     */
    if (export_target_is_json(target))
        selection->filter->measure = MEASURE_CPU;
    if (export_target_is_folder(target))
        return selection_each(selection, write_window, &writing, error);
    AUTO(profile)
    profile = export_target_shows_sums(target) ? selection_sum(selection, error)
                                               : selection_merge(selection, error);
    return profile && write_profile(&writing, profile, error);
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    return export(settings, invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command export_command = {
    .name = "export",
    .usage = "[DATA] -o PATH [options]",
    .summary = "Write stored windows as a profile",
    .details = READING_DETAILS,
    .settings_size = sizeof(struct export_settings),
    .groups = {{&options},
               {&naming_options, FIELD(finishing)},
               {&finishing_options, FIELD(finishing)},
               READING_GROUPS},
    .run = run,
};

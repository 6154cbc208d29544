#include <unistd.h>

#include "base/log.h"
#include "export/format.h"

struct export_target {
    const struct export_format *format;
    struct export_options options;
    bool gzip;
    struct folder *folder; /* either this, or */
    struct destination *file;
};

struct export_target *export_target_open(const char *path, const struct export_format *format,
                                         const struct file_owner *owner, GError **error)
{
    AUTO(export_target) target = g_new0(struct export_target, 1);
    target->format = format ?: export_format_default();
    target->gzip = target->format->gzip;
    if (g_str_has_suffix(path, "/") ||
        (!g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_DIR))) {
        target->folder = folder_open(path, true, owner, error);
        return target->folder ? g_steal_pointer(&target) : NULL;
    }
    const struct export_format *implied = export_format_of_path(path, &target->gzip);
    target->format = format ?: implied ?: target->format;
    target->file = destination_open(path, owner, error);
    if (!target->file)
        return NULL;
    if (!format && !implied && target->file->folder && strchr(target->file->name, '.'))
        log_info("%s has no format's ending, so it gets gzipped JSON; --format chooses another",
                 path);
    if (isatty(target->file->stream))
        target->gzip = false;
    return g_steal_pointer(&target);
}

void export_target_free(struct export_target *target)
{
    g_clear_pointer(&target->folder, folder_free);
    g_clear_pointer(&target->file, destination_free);
    g_free(target);
}

void export_target_set_options(struct export_target *target, const struct export_options *options)
{
    target->options = *options;
}

bool export_target_is_folder(const struct export_target *target)
{
    return target->folder != NULL;
}

bool export_target_is_json(const struct export_target *target)
{
    return export_format_is_json(target->format);
}

bool export_target_shows_sums(const struct export_target *target)
{
    return target->format->shows_sums;
}

char *export_target_write(struct export_target *target, const struct profile *profile,
                          const char *name, GError **error)
{
    g_autofree char *file_name =
        target->folder ? g_strconcat(name, target->format->ending, target->gzip ? ".gz" : "", NULL)
                       : NULL;
    AUTO(new_file)
    file = target->folder ? new_file_begin(target->folder, file_name, error)
                          : destination_begin(target->file, error);
    if (!file)
        return NULL;
    AUTO(sink) sink = sink_new(file, NULL, target->gzip);
    target->format->write(sink, profile, &target->options);
    if (!sink_finish(sink, error) || !new_file_commit(file, error))
        return NULL;
    return target->folder ? g_build_filename(target->folder->path, file_name, NULL)
                          : g_strdup(target->file->path);
}

#include "export/format.h"

#define X(name, ...) {#name, __VA_ARGS__},
static const struct export_format formats[] = {EXPORT_FORMATS(X)};
#undef X

#define X(name, ...) #name,
const char *const export_format_names[] = {EXPORT_FORMATS(X) NULL};
#undef X

bool export_format_is_json(const struct export_format *format)
{
    return format->write == firefox_write;
}

const struct export_format *export_format_default(void)
{
    return &formats[0];
}

const struct export_format *export_format_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    }
    g_autofree char *names = g_strjoinv(", ", (char **)export_format_names);
    fail_usage(error, "'%s' is not a format; choose one of %s", name, names);
    return NULL;
}

void export_list_endings(GStrvBuilder *endings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *ending =
            g_strconcat(formats[i].ending, formats[i].gzip ? ".gz" : "", NULL);
        g_strv_builder_add(endings, ending);
    }
}

const struct export_format *export_format_of_path(const char *path, bool *gzip)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    bool ends_in_gz = g_str_has_suffix(name, ".gz");
    if (ends_in_gz) {
        *strrchr(name, '.') = '\0';
        *gzip = true;
    }
    /* The other endings come first, since .otlp.pb also ends in .pb. */
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(formats); i++) {
        const struct export_format *format = &formats[i % G_N_ELEMENTS(formats)];
        const char *ending = i < G_N_ELEMENTS(formats) ? format->other_ending : format->ending;
        if (ending && g_str_has_suffix(name, ending)) {
            *gzip = ends_in_gz;
            return format;
        }
    }
    return NULL;
}

GBytes *export_to_memory(const struct export_format *format, const struct profile *profile,
                         const struct export_options *options, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    AUTO(sink) sink = sink_new(NULL, bytes, format->gzip);
    format->write(sink, profile, options ?: &(struct export_options){0});
    return sink_finish(sink, error) ? g_byte_array_free_to_bytes(g_steal_pointer(&bytes)) : NULL;
}

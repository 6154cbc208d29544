#include "export/format.h"

static const struct export_format formats[] = {
    {"json", ".json", .gzip = true, firefox_write, "application/json"},
    {"folded", ".folded", .gzip = false, folded_write, "text/plain; charset=utf-8",
     .shows_sums = true},
    {"otlp", ".otlp", .gzip = false, otlp_write, "application/x-protobuf", ".otlp.pb", .shows_sums = true},
    {"pprof", ".pb", .gzip = true, pprof_write, .other_ending = ".pprof", .shows_sums = true},
    {"svg", ".svg", .gzip = false, svg_write, "image/svg+xml", .shows_sums = true},
    {"html", ".html", .gzip = false, html_write, "text/html; charset=utf-8", ".htm",
     .shows_sums = true},
};

const struct export_format *export_format_default(void)
{
    return &formats[0];
}

const struct export_format *export_format_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    }
    fail_usage(error, "'%s' is not a format; choose one of %s", name, names->str);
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
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_has_suffix(name, formats[i].ending) ||
            g_str_has_suffix(name, formats[i].other_ending ?: formats[i].ending)) {
            *gzip = ends_in_gz;
            return &formats[i];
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

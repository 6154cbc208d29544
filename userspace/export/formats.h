/* The formats. Each is one writer and one row here; help and completions follow. */
#pragma once

/* X(name, writer, the rest of a struct export_format). The first is the default. */
#define EXPORT_FORMATS(X)                                                                          \
    X(json, firefox_write, ".json", .gzip = true, "application/json")                              \
    X(pprof, pprof_write, ".pb", .gzip = true, .other_ending = ".pprof", .shows_sums = true)       \
    X(folded, folded_write, ".folded", .media_type = "text/plain; charset=utf-8",                  \
      .shows_sums = true)                                                                          \
    X(otlp, otlp_write, ".otlp", .media_type = "application/x-protobuf", ".otlp.pb",               \
      .shows_sums = true)                                                                          \
    X(svg, svg_write, ".svg", .media_type = "image/svg+xml", .shows_sums = true)                   \
    X(html, html_write, ".html", .media_type = "text/html; charset=utf-8", ".htm",                 \
      .shows_sums = true)

#define EXPORT_FORMAT_WORD(name, ...) " " #name
#define EXPORT_FORMAT_HELP                                                                         \
    "one of" EXPORT_FORMATS(EXPORT_FORMAT_WORD) "; json unless a file's ending implies another"

/* Ends in NULL. */
extern const char *const export_format_names[];

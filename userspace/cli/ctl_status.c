#include "cli/ctl_status.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

static const char *text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static struct units_text count(const json_t *object, const char *key)
{
    return units_count((int64_t)number(object, key));
}

static struct units_text size(const json_t *object, const char *key)
{
    return units_size((int64_t)number(object, key));
}

static struct units_text duration(const json_t *object, const char *key)
{
    return units_duration((int64_t)(number(object, key) * SECOND));
}

typedef struct units_text shower(const json_t *object, const char *key);

static struct units_text limit(shower *show, const json_t *object, const char *key)
{
    return number(object, key) ? show(object, key) : (struct units_text){"any"};
}

G_GNUC_PRINTF(2, 3) static void row(const char *title, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(line);
    printf("%-9s %s\n", title, printable);
}

static void list(const char *title, json_t *object, shower *show)
{
    g_autoptr(GString) line = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
        g_string_append_printf(line, "%s%s %s", line->len ? ", " : "", show(object, key).text, key);
    row(title, "%s", g_strdelimit(line->str, "_", ' '));
}

char *ctl_status_summary(const json_t *status)
{
    const json_t *config = json_object_get(status, "configuration");
    double rate = number(status, "rate");
    double frequency = number(config, "frequency");
    g_autofree char *lowered = g_strdup_printf(" (lowered to %.4g by --max-cpu)", rate);
    return g_strdup_printf("%s; %g Hz%s; features %s", text(status, "state"), frequency,
                           rate && rate < frequency ? lowered : "", text(config, "features"));
}

static void print_uploads(const json_t *uploads)
{
    for (size_t i = 0; i < json_array_size(uploads); i++) {
        const json_t *upload = json_array_get(uploads, i);
        row("Upload", "%s: %s waiting, %s sent, %s refused, %s lost", text(upload, "destination"),
            count(upload, "waiting").text, count(upload, "sent").text,
            count(upload, "refused").text, count(upload, "lost").text);
        if (*text(upload, "problem"))
            row("", "last try: %s", text(upload, "problem"));
    }
}

void ctl_status_print(json_t *status)
{
    const json_t *config = json_object_get(status, "configuration");
    g_autofree char *summary = ctl_status_summary(status);
    bool has_ring = number(config, "ring_seconds");
    row("State", "%s", summary);
    row("Run", "%s, for %s; cprof %s, pid %.0f", text(status, "run"),
        duration(status, "uptime_seconds").text, text(status, "version"), number(status, "pid"));
    row("Target", "%s; unwinding %s; %s of %s", text(config, "target"), text(config, "unwind"),
        has_ring ? "a ring" : "windows",
        duration(config, has_ring ? "ring_seconds" : "window_seconds").text);
    row("Samples", "%s, %s with whole stacks", count(status, "samples").text,
        count(status, "whole_stacks").text);
    list("Losses", json_object_get(status, "losses"), count);
    list("Buffers", json_object_get(status, "buffer_bytes"), size);
    list("Identity", json_object_get(status, "identity"), count);
    list("Windows", json_object_get(status, "windows"), count);
    row("Data", "%s in %s; keeps %s size, %s age", size(status, "data_bytes").text,
        text(config, "data"), limit(size, config, "retain_bytes").text,
        limit(duration, config, "retain_seconds").text);
    list("CPU", json_object_get(status, "cpu_seconds"), duration);
    list("Memory", json_object_get(status, "memory_bytes"), size);
    g_autofree char *share = g_strdup_printf("%g%%", number(config, "max_cpu_percent"));
    row("Budget", "%s CPU, %s memory", number(config, "max_cpu_percent") ? share : "any",
        limit(size, config, "max_memory_bytes").text);
    print_uploads(json_object_get(status, "uploads"));
}

/* Durations, sizes and numbers, as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* "30s", "30" (seconds), "1.5m", "1h30m", "250 ms", "7 days"; in either letter case. */
bool units_parse_duration(const char *text, int64_t *nanoseconds, GError **error);
/* "512M", "512MiB", "1.5 GB", "4096" (bytes). Every unit is a power of 1024. */
bool units_parse_size(const char *text, int64_t *bytes, GError **error);
/* "997", "99Hz", "1k", "1kHz". */
bool units_parse_frequency(const char *text, int64_t *hertz, GError **error);

/* Returned by value, so that a call can stand among the arguments of printf. */
struct units_text {
    char text[32];
};

struct units_text units_duration(int64_t nanoseconds); /* "1.5 s", "1m30s" */
struct units_text units_size(int64_t bytes);           /* "1.5 MiB" */
struct units_text units_count(int64_t count);          /* "12,345" */

/* Points in time, as people type and read them. */
#pragma once

#include "base/units.h"

/* Unix nanoseconds. `until` is the first instant outside. */
struct span {
    int64_t since;
    int64_t until;
};

#define SPAN_ALL ((struct span){0, INT64_MAX})

/*
 * Each end is NULL for no bound, "now", a time ago ("10m"), a local time of day ("03:12"), a local
 * date, "today" or "yesterday" with or without a time, RFC 3339, or Unix seconds. A time of day is
 * the latest one up to `now`; as the end of a span that begins at a stated time, it is the next
 * one.
 */
bool moment_parse_span(const char *since, const char *until, int64_t now, struct span *span,
                       GError **error);

/* "2026-01-01 03:12:00", in local time. */
struct units_text moment_text(int64_t time);
/* "2026-01-01 03:12:00 to 03:13:00" */
char *moment_describe_span(struct span span);

/* What samples can be taken on in place of the clock. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct sampled_event {
    const char *name; /* NULL for the clock */
    uint32_t type;    /* as in struct perf_event_attr, like the next */
    uint64_t config;
    int64_t period; /* events for each sample */
};

/* "page-faults" or "cycles/1000000". */
bool sampled_event_parse(const char *text, struct sampled_event *event, GError **error);

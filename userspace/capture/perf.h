/* Opening perf events. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

/* Watches everything on one CPU. Returns the descriptor or -1; errno is ENODEV if it is offline. */
int perf_open(struct perf_event_attr attributes, int cpu, GError **error);

/* --threads, which takes the Gecko profiler's filters. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A filter is "*", "pid:N", or part of a thread's name in either case. NULL accepts all. */
bool thread_filter_accepts(char **filters, uint32_t pid, const char *thread_name);
bool thread_filter_check(char **filters, GError **error);

#include "base/clock.h"

#include <glib.h>
#include <pthread.h>

static int64_t namespace_offset;

static void read_namespace_offset(void)
{
    g_autofree char *offsets = NULL;
    if (!g_file_get_contents("/proc/self/timens_offsets", &offsets, NULL, NULL) ||
        !g_str_has_prefix(offsets, "monotonic"))
        return;
    char *at = offsets + strlen("monotonic");
    namespace_offset = g_ascii_strtoll(at, &at, 10) * SECOND;
    namespace_offset += g_ascii_strtoll(at, &at, 10);
}

int64_t clock_monotonic(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_namespace_offset);
    return clock_read(CLOCK_MONOTONIC) - namespace_offset;
}

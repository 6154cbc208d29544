#include "capture/event.h"

#include <linux/perf_event.h>

static const struct sampled_event events[] = {
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 16},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 10000019},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 10000019},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 50021},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 50021},
};

bool sampled_event_parse(const char *text, struct sampled_event *event, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    g_strdelimit(g_strstrip(parts[0]), "_", '-');
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        g_string_append_printf(names, "%s%s", i ? ", " : "", events[i].name);
        if (g_ascii_strcasecmp(parts[0], events[i].name) != 0)
            continue;
        *event = events[i];
        return !parts[1] ||
               g_ascii_string_to_signed(g_strstrip(parts[1]), 10, 1, INT64_MAX, &event->period,
                                        NULL) ||
               fail_usage(error, "--event: '%s' is not a number of events for each sample",
                          parts[1]);
    }
    return fail_usage(error, "--event: '%s' is not one of %s", parts[0], names->str);
}

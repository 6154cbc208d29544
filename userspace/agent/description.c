/* Writes into each window which host it is from, and how it was recorded. */
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "agent/agent.h"
#include "agent/targets.h"
#include "base/units.h"
#include "base/version.h"

struct description {
    const struct config *config;
    char *processor;
};

/* Reads no further than it must: each CPU's entry can cost an interrupt on that CPU. */
static char *read_processor_name(void)
{
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info)
        return NULL;
    char *name = NULL;
    for (char line[256]; !name && fgets(line, sizeof line, info) && *line != '\n';) {
        char *colon = strchr(line, ':');
        if (colon && g_str_has_prefix(line, "model name"))
            name = g_strdup(g_strstrip(colon + 1));
    }
    fclose(info);
    return name;
}

static bool start(void *state, struct agent *agent, GError **error)
{
    *(struct description *)state = (struct description){agent_config(agent), read_processor_name()};
    return true;
}

static void set_number(struct profile *window, enum fact_kind kind, const char *name,
                       int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    profile_set_fact(window, kind, name, text);
}

static void set_list(struct profile *window, const char *name, char **list)
{
    g_autofree char *text = list ? g_strjoinv(",", list) : NULL;
    if (text)
        profile_set_fact(window, FACT_CONFIGURATION, name, text);
}

static void describe_host(const struct description *description, struct profile *window)
{
    struct utsname system;
    struct sysinfo memory;
    uname(&system);
    sysinfo(&memory);
    profile_set_fact(window, FACT_HOST, FACT_HOSTNAME, kube_host_name(&description->config->kube));
    g_autofree char *kernel = g_strconcat(system.sysname, " ", system.release, NULL);
    profile_set_fact(window, FACT_HOST, FACT_KERNEL, kernel);
    profile_set_fact(window, FACT_HOST, FACT_ARCH, system.machine);
    if (description->processor)
        profile_set_fact(window, FACT_HOST, FACT_CPU_NAME, description->processor);
    set_number(window, FACT_HOST, FACT_CPUS, get_nprocs());
    set_number(window, FACT_HOST, FACT_MEMORY, (int64_t)memory.totalram * memory.mem_unit);
}

static void window_closing(void *state, struct profile *window)
{
    const struct config *config = ((struct description *)state)->config;
    describe_host(state, window);
    g_autofree char *target = targets_describe(config);
    g_autofree char *features = features_describe(config->features);
    profile_set_fact(window, FACT_CONFIGURATION, "cprof version", CPROF_VERSION);
    profile_set_fact(window, FACT_CONFIGURATION, "Target", target);
    set_list(window, "Process names", config->included_names);
    set_list(window, "Excluded process names", config->excluded_names);
    set_list(window, "Threads", config->threads);
    set_number(window, FACT_CONFIGURATION, "Frequency (Hz)", config->frequency);
    if (config->event.name) {
        profile_set_fact(window, FACT_CONFIGURATION, FACT_EVENT, config->event.name);
        set_number(window, FACT_CONFIGURATION, "Events for each sample", config->event.period);
    }
    profile_set_fact(window, FACT_CONFIGURATION, "Window", units_duration(config->window).text);
    profile_set_fact(window, FACT_CONFIGURATION, "Unwinding", unwind_mode_names[config->unwind]);
    profile_set_fact(window, FACT_CONFIGURATION, FACT_FEATURES, features);
}

static void clear(void *state)
{
    g_free(((struct description *)state)->processor);
}

const struct part description_part = {
    .state_size = sizeof(struct description),
    .start = start,
    .window_closing = window_closing,
    .clear = clear,
};

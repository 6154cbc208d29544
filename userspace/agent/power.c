/* The feature power: the energy that each processor package has used, as RAPL counts it. */
#include <glob.h>

#include "agent/agent.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "unwind/markers.h"

#define ZONES "/sys/class/powercap/intel-rapl:*" /* AMD's are there too */
#define READING_GAP (50 * MILLISECOND)

struct package {
    char *folder;
    char *name;
    int64_t range; /* at which the hardware's count starts again */
    int64_t count;
    int64_t total;
};

struct power {
    struct agent *agent;
    GArray *packages;
    int64_t next_reading;
};

static char *read_entry(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = text_read_file(path);
    return text ? g_strstrip(text) : NULL;
}

static int64_t read_number(const char *folder, const char *name)
{
    g_autofree char *text = read_entry(folder, name);
    return text && *text ? g_ascii_strtoll(text, NULL, 10) : -1;
}

static void package_clear(void *element)
{
    g_free(((struct package *)element)->folder);
    g_free(((struct package *)element)->name);
}

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct power *power = state;
    *power = (struct power){agent, g_array_new(FALSE, FALSE, sizeof(struct package))};
    g_array_set_clear_func(power->packages, package_clear);
    glob_t zones = {0};
    glob(ZONES, 0, NULL, &zones);
    for (size_t i = 0; i < zones.gl_pathc; i++) {
        const char *folder = zones.gl_pathv[i];
        g_autofree char *name = read_entry(folder, "name");
        int64_t count = read_number(folder, "energy_uj");
        if (count < 0 || !g_str_has_prefix(name ?: "", "package"))
            continue;
        struct package package = {g_strdup(folder), g_strconcat("Power of ", name, NULL),
                                  read_number(folder, "max_energy_range_uj"), count};
        g_array_append_val(power->packages, package);
    }
    globfree(&zones);
    return power->packages->len ||
           fail(error,
                "the feature 'power' needs RAPL, and /sys/class/powercap shows no package's "
                "energy; virtual machines have none, and others need the module intel_rapl_msr");
}

static void tick(void *state, int64_t now)
{
    struct power *power = state;
    if (now < power->next_reading)
        return;
    power->next_reading = now + READING_GAP;
    ARRAY_FOREACH (struct package, package, power->packages) {
        int64_t count = read_number(package->folder, "energy_uj");
        if (count < 0)
            continue;
        package->total += count - package->count + (count < package->count ? package->range : 0);
        package->count = count;
        if (!(agent_paused(power->agent) & PAUSE_EVERYTHING))
            window_add_reading(&agent_recorder(power->agent)->window, NULL, package->name,
                               COUNTER_MICROJOULES, now, package->total);
    }
}

static bool wanted(const struct config *config)
{
    return config_has(config, FEATURE_POWER);
}

static void clear(void *state)
{
    g_array_unref(((struct power *)state)->packages);
}

const struct part power_part = {
    .state_size = sizeof(struct power),
    .wanted = wanted,
    .prepare = prepare,
    .tick = tick,
    .clear = clear,
};

/* What the user asked a recording to do. */
#pragma once

#include "agent/features.h"
#include "base/file.h"
#include "bpf/records.h"
#include "capture/event.h"
#include "kube/config.h"
#include "profile/profile.h"
#include "store/retention.h"
#include "upload/config.h"

#define FREQUENCY_MAX 20000
#define FREQUENCY_WIDE 97
#define FREQUENCY_FOCUSED 997
#define MARKER_RATE_WIDE 5000
#define MARKER_RATE_FOCUSED 50000

/* By enum unwind_mode, ending in NULL. */
extern const char *const unwind_mode_names[];

struct config {
    /* The target: exactly one of these four. Lists end in NULL, and are NULL when not given. */
    bool all;
    char **pids;
    char *cgroup;
    char **command;

    char **included_names;
    char **excluded_names;
    char **threads;
    struct kube_config kube;

    int64_t frequency;
    int64_t duration; /* 0: until the target exits or a signal arrives */
    int64_t window;
    int unwind; /* enum unwind_mode */
    char **feature_list;
    uint32_t features;
    char **tags; /* KEY=VALUE */
    char **debug_dirs;
    char **debuginfod_urls;
    bool embeds_sources;
    char **marker_specs;
    char **label_specs;
    GArray *specs; /* those two, parsed */
    char *event_text;
    struct sampled_event event;
    int64_t io_threshold;
    int64_t jank_threshold;
    char *marker_rate_text; /* as text, since 0 is not the default */
    int64_t marker_rate;
    bool allow_unsafe_kernel;

    char *data;
    char *output;
    char *format;
    int measure; /* enum measure */
    struct retention_limits retention;
    struct upload_config upload;

    bool start_paused;
    int64_t ring;
    char *listen;
    double max_cpu;     /* percent of the host; 0 sets no limit, and a negative one the default */
    int64_t max_memory; /* likewise */

    /* If set, windows go here, on the worker's thread, and nothing is stored or said. */
    void (*take_window)(void *context, const struct profile *window);
    void *take_window_context;

    const struct file_owner *caller; /* the user who ran sudo, or NULL */
};

static inline bool config_is_focused(const struct config *config)
{
    return config->pids || config->command;
}

static inline bool config_has(const struct config *config, enum feature feature)
{
    return features_have(config->features, feature);
}

/* Checks what the options gave, and fills in the defaults that depend on the target. */
bool config_complete(struct config *config, GError **error);

/* For the parts that store, send or report: false when windows go to `take_window`. */
bool config_keeps_windows(const struct config *config);

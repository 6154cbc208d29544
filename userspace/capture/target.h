/* What to profile, and its translation into the settings that the kernel side filters by. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "bpf/records.h"

struct capture_target {
    enum target_kind kind;
    const char
        *cgroup; /* a folder in a cgroup file system, or a path as /proc/PID/cgroup shows it */
    /* Process names, each exact or ending in '*'. NULL-terminated, or NULL. */
    char **included_names;
    char **excluded_names;
};

bool target_fill_settings(const struct capture_target *target, struct settings *settings,
                          GError **error);

/* The cgroup's folder. */
char *target_find_cgroup(const char *path, GError **error);

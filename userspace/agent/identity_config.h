#pragma once

#include <stdbool.h>

struct identity_config {
    char *node;
};

/* Whether some cgroups may have to be left out. */
static inline bool identity_config_selects(const struct identity_config *config)
{
    return false;
}

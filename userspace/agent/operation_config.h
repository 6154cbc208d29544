#pragma once

#include <stdbool.h>

struct operation_config {
    bool start_paused;
};

static inline void operation_config_init(struct operation_config *config)
{
}

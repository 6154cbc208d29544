/* Merging every CPU's buffers into one stream in time order. */
#pragma once

#include "capture/cpus.h"

struct drain_handlers {
    void *context;
    void (*record)(void *context, const struct record *record);
    void (*change)(void *context, const struct change *change);
    /* Called last. Until it returns, all records of this drain stay valid. */
    void (*finish)(void *context);
};

/* Passes on everything stamped before `until`, which must not lie in the future. */
void drain_cpus(struct cpus *cpus, int64_t until, const struct drain_handlers *handlers);

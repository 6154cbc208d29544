/* What is known of a thread at the moment of a record, beyond its machine stack. */
#pragma once

#include "unwind/stack_builder.h"

struct annotations {
    struct inserted_frame inserted[INSERTED_FRAMES_MAX]; /* outermost first */
    uint32_t inserted_count;
    uint32_t tags;
    uint32_t delay; /* as in struct sample */
    bool unwanted;  /* the sample is to be left out */
};

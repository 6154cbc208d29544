/* Hands each fork, exec, mapping and exit to the tracker, the unwinder and the parts. */
#pragma once

#include "agent/recorder.h"

/* A drain's handler. The context is the recorder. */
void changes_take(void *context, const struct change *change);

/* What a CHANGE_MAP says. The backing is the caller's. */
struct mapping changes_mapping(const struct recorder *recorder, const struct change *change);

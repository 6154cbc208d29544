/* The data folder, for the parts that share it. */
#pragma once

#include "agent/agent.h"
#include "store/store.h"

/* From the time that parts start. */
struct store *output_store(struct agent *agent);
/* On the worker's thread: the NAME of the latest window, or NULL if it could not be stored. */
const char *output_last_stored(struct agent *agent);

#pragma once

#include <jansson.h>

#include "agent/agent.h"

/* How many cgroups and pods are known, for the status. */
json_t *identities_describe(struct agent *agent);

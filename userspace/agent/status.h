/* The state of a recording, as `cprof ctl status` and /metrics show it. It holds no profile data.
 */
#pragma once

#include <jansson.h>

#include "agent/agent.h"

json_t *status_describe(struct agent *agent);

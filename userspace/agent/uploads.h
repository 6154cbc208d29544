/* What other parts tell and ask the uploads. Without --upload, each of these does nothing. */
#pragma once

#include <jansson.h>

#include "agent/agent.h"

/* A window was stored under this NAME; NULL for one that could not be. */
void uploads_offer(struct agent *agent, const char *name);
/* Retention is about to remove it. */
void uploads_withdraw(struct agent *agent, const char *name);
void uploads_hurry(struct agent *agent);
/* One object for each destination. */
json_t *uploads_describe(struct agent *agent);

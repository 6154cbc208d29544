/* Giving up the capabilities that a recording has no use for. docs/security.md gives the reasons.
 */
#pragma once

#include "agent/config.h"

/* For good, and for children too. Each thread has its own, so call it before there is a second. */
bool privileges_reduce(const struct config *config, GError **error);

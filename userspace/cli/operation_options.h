/* The options of a recorder that runs for long. */
#pragma once

#include "cli/option.h"

extern const struct option_group retention_options; /* fills a struct retention_limits */
extern const struct option_group operation_options; /* fills a struct config */

/* For a struct config: the defaults of those options for which 0 has a meaning. */
void operation_set_defaults(void *settings);

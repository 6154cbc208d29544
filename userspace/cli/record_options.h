/* The option groups that fill a struct config. */
#pragma once

#include "cli/option.h"

extern const struct option_group target_options;
extern const struct option_group sampling_options;
extern const struct option_group output_options;
extern const struct option_group probe_options;

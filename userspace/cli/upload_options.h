/* Both groups fill a struct upload_config. */
#pragma once

#include "cli/option.h"

extern const struct option_group destination_options;
extern const struct option_group upload_options;

#include "cli/record_options.h"

const struct option_group operation_options = {"operation", (const struct option[]){{0}}};

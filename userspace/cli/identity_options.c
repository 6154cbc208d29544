#include "cli/record_options.h"

const struct option_group identity_options = {"identity", (const struct option[]){{0}}};

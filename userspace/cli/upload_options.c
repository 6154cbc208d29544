#include "cli/record_options.h"

const struct option_group upload_options = {"upload", (const struct option[]){{0}}};

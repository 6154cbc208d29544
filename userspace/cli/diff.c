#include "cli/command.h"

const struct cli_command diff_command = {.name = "diff", .usage = "", .summary = ""};

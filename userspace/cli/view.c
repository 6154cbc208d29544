#include "cli/command.h"

const struct cli_command view_command = {.name = "view", .usage = "", .summary = ""};

#include "cli/command.h"

const struct cli_command top_command = {.name = "top", .usage = "", .summary = ""};

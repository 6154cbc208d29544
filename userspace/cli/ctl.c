#include "cli/command.h"

const struct cli_command ctl_command = {.name = "ctl", .usage = "", .summary = ""};

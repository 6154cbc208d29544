#include "cli/command.h"

const struct cli_command report_command = {.name = "report", .usage = "", .summary = ""};

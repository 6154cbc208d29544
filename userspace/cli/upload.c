#include "cli/command.h"

const struct cli_command upload_command = {.name = "upload", .usage = "", .summary = ""};

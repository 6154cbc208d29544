/* The text of --help. */
#pragma once

#include "cli/command.h"

void help_print_command(const struct cli_command *command);
/* All commands in brief, then the default one in full. */
void help_print_overview(void);

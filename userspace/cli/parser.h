/* From the command line and the environment to a command's settings. */
#pragma once

#include "cli/command.h"

struct parsed {
    const struct cli_command *command;
    void *settings;
    struct general_settings general;
    struct invocation invocation;
};

/* `arguments` are those after the command's name. Clear the result even after a failure. */
bool parser_run(struct parsed *parsed, const struct cli_command *command, char **arguments,
                GError **error);
void parser_clear(struct parsed *parsed);

#include "cli/command.h"

/* X(name) stands for `const struct cli_command name_command`, in cli/name.c. The first is the
 * default. */
#define COMMANDS(X)                                                                                \
    X(record) X(report) X(diff) X(view) X(top) X(dump) X(export) X(upload) X(ctl) X(check)

#define X(name) extern const struct cli_command name##_command;
COMMANDS(X)
#undef X

const struct cli_command *const cli_commands[] = {
#define X(name) &name##_command,
    COMMANDS(X)
#undef X
        NULL,
};

#define FIELD(name) offsetof(struct general_settings, name)

const struct option_group general_options = {
    "General",
    (const struct option[]){
        {"quiet", 'q', OPTION_FLAG, FIELD(quiet), .help = "print only warnings and errors"},
        {"verbose", 'v', OPTION_FLAG, FIELD(verbose),
         .help = "also print what helps to find a fault"},
        {"help", 'h', OPTION_FLAG, FIELD(help), .help = "print this help"},
        {0},
    },
};

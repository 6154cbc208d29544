/* The commands of cprof. Each is one file and one row in commands.c. */
#pragma once

#include "base/file.h"
#include "cli/option.h"

#define OPTION_GROUPS_MAX 12

struct invocation {
    char **operands;                 /* ends in NULL, as does the next */
    char **trailing;                 /* what follows "--", or NULL */
    bool has_dashes;                 /* a program may also begin without them */
    const struct file_owner *caller; /* the user who ran sudo, or NULL */
};

struct cli_command {
    const char *name;
    const char *usage;   /* what follows its name */
    const char *summary; /* one line */
    const char *details; /* follows the options in the help; may be NULL */
    bool runs_program;   /* its first operand ends the options, as "--" does */
    size_t settings_size;
    /* Sets what should not begin as zero. Text must come from g_strdup. May be NULL. */
    void (*set_defaults)(void *settings);
    struct option_use groups[OPTION_GROUPS_MAX];
    /* Returns the exit status, unless it sets the error. */
    int (*run)(void *settings, const struct invocation *invocation, GError **error);
};

/* Ends in NULL. */
extern const struct cli_command *const cli_commands[];

/* The options that every command has. */
struct general_settings {
    bool help;
    bool quiet;
    bool verbose;
};

extern const struct option_group general_options;

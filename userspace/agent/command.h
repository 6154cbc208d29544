/* The program in `cprof -- COMMAND`. */
#pragma once

#include <signal.h>

#include "base/file.h"

struct command {
    pid_t pid; /* 0 once it has been waited for */
    int channel;
    const char *name;
};

/*
 * Forks at once, while cprof has no threads and no BPF, and holds the child before its exec. It
 * runs as `user` unless that is NULL, and with the signal mask `mask`.
 */
bool command_prepare(struct command *command, char **arguments, const struct file_owner *user,
                     const sigset_t *mask, GError **error);
/* The paths of the libraries that the program's own dynamic linker would load for `user`. */
char **command_libraries(const char *linker, const char *program, const struct file_owner *user);
/* Lets it run, and fails if the exec did. */
bool command_release(struct command *command, GError **error);
/* Its exit status, as a shell would give it. One that was never released just ends. */
int command_wait(struct command *command);

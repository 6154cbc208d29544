/* The processes or the cgroup that the user named, and whether they are still there. */
#pragma once

#include "agent/command.h"
#include "agent/config.h"
#include "capture/capture.h"

struct targets {
    GArray *pids;
    int ended_fd; /* readable when one of the processes has ended */
    GArray *pid_fds;
    guint living;
    char *cgroup_folder;
};

/* Fails for a process or a cgroup that does not exist. `command` is NULL without one. */
bool targets_open(struct targets *targets, const struct config *config,
                  const struct command *command, GError **error);
void targets_close(struct targets *targets);

/* Has the kernel side sample the processes, and those that they start from now on. */
void targets_enrol(const struct targets *targets, struct capture *capture);
/* Adds those that they have started already, cprof aside. */
void targets_enrol_descendants(struct capture *capture);

/* Call when `ended_fd` is readable, and now and then for a cgroup. */
bool targets_are_gone(struct targets *targets);

/* For messages: "all processes", "pid 12", "./server". It never holds a command's arguments. */
char *targets_describe(const struct config *config);

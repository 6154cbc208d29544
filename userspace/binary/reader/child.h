/* The caller's hold on a reader's two processes: the parser, and the opener that serves it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "binary/reader/wire.h"

#define CHILD_ARGUMENT "--serve-as-binary-reader" /* the debug folders follow it */
#define CHILD_SOCKET 3

struct child {
    int socket; /* -1 while none runs */
    pid_t parser;
    pid_t opener;
    GArray *dying;    /* killed processes, which a hung file system can hold for ever */
    int64_t past_cpu; /* nanoseconds */
    int64_t last_seen_cpu;
};

void child_init(struct child *child);
void child_clear(struct child *child);
bool child_start(struct child *child, char *const *debug_dirs, GError **error);
/* Never waits. */
void child_kill(struct child *child);
int64_t child_cpu(struct child *child);
/* Whether either process has run since the last call, or waits only for a CPU. */
bool child_is_working(struct child *child);

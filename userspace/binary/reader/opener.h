/*
 * The parser can open nothing. The opener, a process that keeps the caller's rights and parses
 * nothing, does it instead, and hands over only regular files that begin as ELF files do, or that
 * are named as a JIT names its logs.
 */
#pragma once

#include <sys/types.h>

#define OPENER_HOST_ROOT (-1)

/* Starts it as this process's sibling. Returns its pid, or -1 with errno. */
pid_t opener_start(int *socket);

/* Each returns a descriptor for reading, or -1 with errno: ENOEXEC for the wrong kind of file. */
int opener_reopen(int socket, int fd);
/* No link or ".." leads out of `root_fd`. */
int opener_open(int socket, int root_fd, const char *path);
/* The same for a perf-PID.map or jit-PID.dump, which must be no link. */
int opener_open_jit_log(int socket, int root_fd, const char *path);

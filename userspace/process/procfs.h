/* Reading /proc. A thread's id works wherever a pid does, and still works when the leader is gone.
 */
#pragma once

#include "process/address_space.h"

struct procfs_stat {
    char state;
    uint32_t parent_pid;
    uint32_t threads;
    uint64_t first_stack; /* 0 unless we may trace the process */
};

bool procfs_read_stat(uint32_t tid, struct procfs_stat *stat);
/* Whether any of its threads has not ended. */
bool procfs_is_running(uint32_t pid);
/* A number in /proc/PID/status, such as "Tgid" or "RssAnon", or 0. */
int64_t procfs_status_number(uint32_t tid, const char *key);
/* Its pid in its own PID namespace; `pid` itself if it has ended. */
uint32_t procfs_own_pid(uint32_t pid);

/* Adds the executable mappings that overlap none in `space`. */
bool procfs_fill_mappings(uint32_t tid, struct address_space **space);

/* The numbered entries of a folder such as /proc or /proc/1/task, as uint32_t. */
GArray *procfs_list(const char *folder);

/* An O_PATH descriptor, or -1. */
int procfs_open_root(uint32_t tid);
/* Whether that mount is one of the process's, and an overlayfs. No file system is asked. */
bool procfs_mounts_overlay(uint32_t tid, uint64_t mount_id);

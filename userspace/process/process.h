/* A program running in a process, and its threads. An exec ends one and begins another. */
#pragma once

#include "process/address_space.h"
#include "process/file.h"

#define TASK_NAME_SIZE 16
#define LONG_NAME_SIZE 64

/* A place in the present window's tables, which is stale when `window` is not its number. */
struct window_row {
    uint32_t window;
    uint32_t id;
};

struct live_process {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t live_tid; /* a thread that ran lately, through which /proc can be read */
    int64_t start;     /* monotonic, as all times here */
    int64_t end;       /* 0 while it lives */
    uint64_t cgroup;   /* the id that records carry */
    char name[TASK_NAME_SIZE];
    char long_name[LONG_NAME_SIZE]; /* given by the program, or empty */
    bool renamed;                   /* since its row was last brought up to date */

    /* Taken from its first record; another value means that an exec or a fork went unreported. */
    uint64_t birth;
    uint64_t image;
    uint64_t first_stack;

    struct address_space *space;
    int64_t next_reread;
    int64_t reread_delay;
    int root_fd;

    struct window_row row;
    bool retired; /* the tracker has forgotten it, and its pid may stand for another */
};

struct live_thread {
    uint32_t tid;
    struct live_process *process; /* a reference */
    int64_t start;
    int64_t end;
    char name[TASK_NAME_SIZE];
    char long_name[LONG_NAME_SIZE];
    bool renamed; /* since its row was last brought up to date */
    struct window_row row;
};

struct live_process *process_new(uint32_t pid, int64_t start);
struct live_process *process_ref(struct live_process *process);
void process_unref(struct live_process *process);

/* `seen` is as long, and need not end in a zero. Returns whether the name changed. */
bool long_name_set(char name[LONG_NAME_SIZE], const char *seen);
/* Its long name, or the kernel's 15 bytes, completed from the program's file name where they were
 * cut from it. */
const char *process_full_name(const struct live_process *process);

void process_map(struct live_process *process, struct mapping mapping);
/* Forgets all mappings, and with them the hold on files and mounts. */
void process_drop_mappings(struct live_process *process);
/*
 * Looks in /proc for mappings that were not reported: those from before cprof started, after a
 * loss, or moved by mremap. Tries that find nothing make it wait longer each time. Returns whether
 * it read.
 */
bool process_reread_mappings(struct live_process *process, int64_t now);

/* The file behind a mapping that has a backing. It is open unless it could not be found. */
struct file *process_open_file(struct live_process *process, struct file_pool *pool,
                               const struct mapping *mapping);

static inline struct file *process_file(struct live_process *process, struct file_pool *pool,
                                        const struct mapping *mapping)
{
    struct file *file = mapping->backing->file;
    if (G_UNLIKELY(!file || (!file->binary && !file->used)))
        return process_open_file(process, pool, mapping);
    file->used = true;
    return file;
}

/* Files that appear whole or not at all, and that only their owner can read. */
#pragma once

#include <sys/types.h>

#include "base/auto.h"
#include "base/error.h"

/* Who new files and folders belong to. NULL stands for this process's own user. */
struct file_owner {
    uid_t uid;
    gid_t gid;
};

/* A folder held open, so that renaming or replacing its path cannot redirect what is written. */
struct folder {
    int fd;
    char *path; /* for messages */
    struct file_owner owner;
};

/*
 * Opens a folder, with `create` making it and its parents, proves that it can be written, and
 * removes the unfinished files of writers that were killed.
 */
struct folder *folder_open(const char *path, bool create, const struct file_owner *owner,
                           GError **error);
void folder_free(struct folder *folder);
DEFINE_AUTO(folder)

/* The names in an open folder that have this beginning and ending, or NULL with errno set. */
GPtrArray *folder_list(int fd, const char *prefix, const char *suffix);

/* A file being written. Freeing it without a commit leaves nothing behind. */
struct new_file;

struct new_file *new_file_begin(struct folder *folder, const char *name, GError **error);
bool new_file_write(struct new_file *file, const void *bytes, size_t size, GError **error);
/* Syncs the file and gives it its name. */
bool new_file_commit(struct new_file *file, GError **error);
void new_file_free(struct new_file *file);
DEFINE_AUTO(new_file)

/* One output that a user named: a file to replace, or a pipe or device to write into. */
struct destination {
    char *path;            /* for messages */
    struct folder *folder; /* NULL for a stream */
    char *name;
    int stream;
};

/* Proves that the path can be written. "-" is standard output. A FIFO waits for its reader. */
struct destination *destination_open(const char *path, const struct file_owner *owner,
                                     GError **error);
void destination_free(struct destination *destination);
DEFINE_AUTO(destination)
struct new_file *destination_begin(struct destination *destination, GError **error);

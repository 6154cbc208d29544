/* Walking a path as root without following a link that another user could have planted. */
#pragma once

#include <sys/stat.h>

#include "base/file.h"

/* Whether root, this process's user or the owner made the file. */
bool path_is_trusted(const struct stat *status, const struct file_owner *owner);

/* The links in /proc are the kernel's own, and only it can follow them. */
bool path_is_in_proc(int fd);

/* Gives a file that was just made to its owner. */
void path_hand_over(int fd, const struct file_owner *owner);

/* Returns an O_PATH descriptor of the folder, or -1. With `create` it makes what is missing. */
int path_open_folder(const char *path, bool create, const struct file_owner *owner, GError **error);

/*
 * Returns an O_PATH descriptor of the folder that holds the file, or -1, and the file's name there.
 * The file need not exist. If it is a link, it is one in /proc.
 */
int path_open_parent(const char *path, const struct file_owner *owner, char **name, GError **error);

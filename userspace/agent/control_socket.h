/*
 * The Unix socket in the data folder through which `cprof ctl` reaches a recorder. A connection
 * carries one JSON object each way: {"verb": ...}, then the answer or {"error": ...}.
 */
#pragma once

#include <jansson.h>

#include "base/file.h"

#define CONTROL_SOCKET_NAME ".control"

/* The caller holds the folder's lock, so a socket that is there already is a dead one. */
int control_socket_listen(const struct folder *folder, GError **error);
/* Returns -1 for a peer that is neither root, this process's user nor the folder's owner. */
int control_socket_accept(int listener, const struct file_owner *owner);
int control_socket_connect(const char *data, GError **error);

void control_socket_send(int fd, const json_t *message);
/* NULL when the peer has gone or sent something else. */
json_t *control_socket_receive(int fd);

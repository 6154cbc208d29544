/* Serving one user: on loopback, below a random token, and only to those who ask for loopback. */
#pragma once

#include "base/http_server.h"

struct private_server;

/* The handler gets what follows "/TOKEN/". Port 0 lets the kernel choose. */
struct private_server *private_server_new(unsigned port, http_handler *handle, void *context,
                                          GError **error);
void private_server_free(struct private_server *server);
DEFINE_AUTO(private_server)

/* "http://127.0.0.1:PORT/TOKEN/" */
char *private_server_url(const struct private_server *server);
/* Says how to reach it from afar if there is no display, and serves until a signal arrives. */
void private_server_run(const struct private_server *server, const char *user);

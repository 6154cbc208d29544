/* A small HTTP server for GET and HEAD, which answers from GLib's default main context. */
#pragma once

#include "base/auto.h"
#include "base/error.h"

struct http_server;
struct http_request;

/* `path` is decoded and has no query. A request that is left unanswered gets 404. */
typedef void http_handler(void *context, struct http_request *request, const char *path);

/* `address` is HOST:PORT, [IPV6]:PORT, :PORT for every interface, or PORT for loopback. */
struct http_server *http_server_new(const char *address, http_handler *handle, void *context,
                                    GError **error);
void http_server_free(struct http_server *server);
DEFINE_AUTO(http_server)

/* HOST:PORT in numbers, with the port that the kernel chose for port 0. */
const char *http_server_address(const struct http_server *server);

/* These return NULL for what the request lacks. */
const char *http_request_header(const struct http_request *request, const char *name);
const char *http_request_argument(const struct http_request *request, const char *name);

/* Copies the body. `headers` holds names and values in turn and ends in NULL; it may be NULL. */
void http_respond(struct http_request *request, unsigned status, const char *content_type,
                  const void *body, size_t size, const char *const *headers);
void http_respond_text(struct http_request *request, unsigned status, const char *text);

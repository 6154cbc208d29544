/* HTTP and HTTPS requests. Certificates are always verified, and no redirect is followed. */
#pragma once

#include <stdint.h>

#include "base/auto.h"
#include "base/error.h"

/* Keeps connections open between calls. It belongs to one thread at a time. */
struct http_client;

/* Files in PEM form, each of which may be NULL. */
struct http_tls {
    char *ca;
    char *cert;
    char *key;
};

struct http_call {
    const char *method;
    const char *url;
    GPtrArray *headers; /* "Name: value" */
    GBytes *body;       /* or NULL */
    const char *user;
    const char *password;
    const char *aws_scope; /* "aws:amz:REGION:s3" signs with the user and password as keys */
    struct http_tls tls;
    bool shuns_proxy;
    int64_t timeout;
    /* If set, the body of a 200 goes here as it arrives. Returning false ends the call. */
    bool (*receive)(void *context, const char *bytes, size_t size);
    void *context;
};

struct http_answer {
    long status;
    int64_t retry_after; /* 0 if the server named no time */
    GString *body;       /* its first 64 KiB */
};

struct http_client *http_client_new(GError **error);
void http_client_free(struct http_client *client);

/* Fails only when no whole answer came. The error never quotes the URL's path or a header. */
struct http_answer *http_client_call(struct http_client *client, const struct http_call *call,
                                     GError **error);
/* From any thread: calls fail once the monotonic clock has reached `deadline`. */
void http_client_set_deadline(struct http_client *client, int64_t deadline);

void http_answer_free(struct http_answer *answer);
DEFINE_AUTO(http_answer)

/* A random wait before the next try, which grows with the failures in a row, up to a minute. */
int64_t http_backoff(unsigned failures);

/* What the user said about uploads. URLs and headers may hold secrets: never show them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How to be let in. A URL's fragment can set each text for that destination alone. */
struct upload_access {
    char *token_file;
    char *user;
    char *password_file;
    char *header_file;
    char *tenant;
    char *ca;
    char *cert;
    char *key;
    char *s3_endpoint;
};

struct upload_config {
    char **urls;
    struct upload_access access;
    char **headers;
    bool insecure;
    int64_t timeout;
    char *jitter; /* a duration; as text, since 0 is not the default */
    char **sample_tags;
};

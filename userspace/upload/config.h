/* What the user said about uploads. URLs and headers may hold secrets: never show them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/http_client.h"

/* A URL's fragment can set each of these for that destination alone. */
struct upload_settings {
    char *token_file;
    char *user;
    char *password_file;
    char *header_file;
    char *tenant;
    struct http_tls tls;
    char *s3_endpoint;
    char *format;
};

struct upload_config {
    char **urls;
    struct upload_settings settings;
    char **headers;
    char **sample_tags;
    int measure; /* enum measure, for a format that holds only one */
    int64_t timeout;
    int64_t jitter; /* negative for the default */
};

/*
 * JSON, streamed. Every value is followed by a comma, which json_close takes back. `key` is a
 * literal that needs no escapes, or NULL inside an array.
 */
#pragma once

#include "export/sink.h"

static inline void json_key(struct sink *out, const char *key)
{
    if (key) {
        sink_char(out, '"');
        sink_text(out, key);
        sink_text(out, "\":");
    }
}

/* `bracket` is '{' or '['. */
static inline void json_open(struct sink *out, const char *key, char bracket)
{
    json_key(out, key);
    sink_char(out, bracket);
}

static inline void json_close(struct sink *out, char bracket)
{
    out->at -= out->at[-1] == ',';
    sink_char(out, bracket);
    sink_char(out, ',');
}

/* A value that is JSON already. */
static inline void json_literal(struct sink *out, const char *key, const char *json)
{
    json_key(out, key);
    sink_text(out, json);
    sink_char(out, ',');
}

static inline void json_null(struct sink *out, const char *key)
{
    json_literal(out, key, "null");
}

static inline void json_bool(struct sink *out, const char *key, bool value)
{
    json_literal(out, key, value ? "true" : "false");
}

static inline void json_int(struct sink *out, const char *key, int64_t value)
{
    json_key(out, key);
    if (value < 0)
        sink_char(out, '-');
    sink_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
    sink_char(out, ',');
}

static inline void json_int_if(struct sink *out, const char *key, bool known, int64_t value)
{
    if (known)
        json_int(out, key, value);
    else
        json_null(out, key);
}

/* `text` is valid UTF-8, or NULL for null. */
void json_text(struct sink *out, const char *key, const char *text);
/* Exactly, with no trailing zeros. */
void json_milliseconds(struct sink *out, const char *key, int64_t nanoseconds);
/* `value` is finite. */
void json_double(struct sink *out, const char *key, double value);

/* An array of `count` values, each written by `statement` with `i` as its index. */
#define JSON_COLUMN(out, key, count, statement)                                                    \
    do {                                                                                           \
        json_open(out, key, '[');                                                                  \
        for (size_t i = 0; i < (count); i++)                                                       \
            statement;                                                                             \
        json_close(out, ']');                                                                      \
    } while (0)

/* An array of `count` times one literal value. */
void json_repeat(struct sink *out, const char *key, size_t count, const char *json);
/* Ends the outermost object, and its line. */
void json_finish(struct sink *out);
/* Ends an object of columns. */
void json_close_table(struct sink *out, size_t length);

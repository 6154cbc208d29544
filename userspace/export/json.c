#include "export/json.h"

#include <stdio.h>

#include "base/clock.h"

void json_text(struct sink *out, const char *key, const char *text)
{
    if (!text) {
        json_null(out, key);
        return;
    }
    json_open(out, key, '"');
    for (const char *at = text;; at++) {
        unsigned char c = *at;
        if (c >= ' ' && c != '"' && c != '\\')
            continue;
        sink_write(out, text, at - text);
        if (!c)
            break;
        char escape[sizeof "\\u0000"] = {'\\', c == '\n' ? 'n' : (char)c};
        if (c < ' ' && c != '\n')
            snprintf(escape, sizeof escape, "\\u%04x", c);
        sink_text(out, escape);
        text = at + 1;
    }
    sink_text(out, "\",");
}

void json_milliseconds(struct sink *out, const char *key, int64_t nanoseconds)
{
    json_key(out, key);
    if (nanoseconds < 0)
        sink_char(out, '-');
    uint64_t size = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    sink_decimal(out, size / MILLISECOND);
    uint32_t fraction = size % MILLISECOND;
    if (fraction)
        sink_char(out, '.');
    for (; fraction; fraction = fraction * 10 % MILLISECOND)
        sink_char(out, (char)('0' + fraction / (MILLISECOND / 10)));
    sink_char(out, ',');
}

void json_double(struct sink *out, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    json_literal(out, key, g_ascii_dtostr(text, sizeof text, value));
}

void json_repeat(struct sink *out, const char *key, size_t count, const char *json)
{
    JSON_COLUMN(out, key, count, json_literal(out, NULL, json));
}

void json_close_table(struct sink *out, size_t length)
{
    json_int(out, "length", (int64_t)length);
    json_close(out, '}');
}

void json_finish(struct sink *out)
{
    json_close(out, '}');
    out->at[-1] = '\n';
}

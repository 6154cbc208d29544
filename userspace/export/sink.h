/* Where a writer's bytes go: through a small buffer, perhaps gzip, into a file or memory. */
#pragma once

#include <stdint.h>

#include "base/file.h"

#define SINK_BUFFER_SIZE 65536

struct sink {
    char *at; /* the byte before it is the last one written: a flush comes only before a write */
    struct new_file *file;
    GByteArray *memory;
    struct z_stream_s *gzip;
    GError *error; /* the first one; after it, bytes are dropped */
    char buffer[SINK_BUFFER_SIZE];
};

/* Give it either `file` or `memory`. */
struct sink *sink_new(struct new_file *file, GByteArray *memory, bool gzip);
void sink_free(struct sink *sink);
DEFINE_AUTO(sink)

/* Writes what is left, and reports any failure since the start. */
bool sink_finish(struct sink *sink, GError **error);

void sink_flush(struct sink *sink);
void sink_write(struct sink *sink, const void *bytes, size_t size);
/* For all of a file's bytes at once, which are gzipped in less than half the time. */
void sink_write_whole(struct sink *sink, const GByteArray *bytes);
void sink_printf(struct sink *sink, const char *format, ...) G_GNUC_PRINTF(2, 3);
void sink_decimal(struct sink *sink, uint64_t number);

GBytes *gzip_whole(const GByteArray *bytes);

static inline void sink_reserve(struct sink *sink, size_t size)
{
    if (G_UNLIKELY((size_t)(sink->buffer + SINK_BUFFER_SIZE - sink->at) < size))
        sink_flush(sink);
}

static inline void sink_char(struct sink *sink, char c)
{
    sink_reserve(sink, 1);
    *sink->at++ = c;
}

static inline void sink_text(struct sink *sink, const char *text)
{
    sink_write(sink, text, strlen(text));
}

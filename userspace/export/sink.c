#include "export/sink.h"

#include <libdeflate.h>
#include <zlib.h>

#define GZIP_LEVEL 1
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define GZIP_MEMORY_LEVEL 8
#define MAX_DIGITS 20

struct sink *sink_new(struct new_file *file, GByteArray *memory, bool gzip)
{
    struct sink *sink = g_new0(struct sink, 1);
    sink->at = sink->buffer;
    sink->file = file;
    sink->memory = memory;
    sink->gzip = gzip ? g_new0(z_stream, 1) : NULL;
    if (gzip && deflateInit2(sink->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
                             GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        fail(&sink->error, "there is no memory for gzip");
    return sink;
}

static void end_gzip(struct sink *sink)
{
    if (sink->gzip)
        deflateEnd(sink->gzip);
    g_clear_pointer(&sink->gzip, g_free);
}

void sink_free(struct sink *sink)
{
    end_gzip(sink);
    g_clear_error(&sink->error);
    g_free(sink);
}

static void deliver(struct sink *sink, const void *bytes, size_t size)
{
    if (sink->memory)
        g_byte_array_append(sink->memory, bytes, size);
    else
        new_file_write(sink->file, bytes, size, &sink->error);
}

static void drain(struct sink *sink, int then)
{
    size_t size = sink->at - sink->buffer;
    sink->at = sink->buffer;
    if (sink->error)
        return;
    if (!sink->gzip) {
        deliver(sink, sink->buffer, size);
        return;
    }
    sink->gzip->next_in = (Bytef *)sink->buffer;
    sink->gzip->avail_in = size;
    do {
        Bytef bytes[SINK_BUFFER_SIZE / 2];
        sink->gzip->next_out = bytes;
        sink->gzip->avail_out = sizeof bytes;
        deflate(sink->gzip, then);
        deliver(sink, bytes, sizeof bytes - sink->gzip->avail_out);
    } while (!sink->gzip->avail_out && !sink->error);
}

void sink_flush(struct sink *sink)
{
    drain(sink, Z_NO_FLUSH);
}

bool sink_finish(struct sink *sink, GError **error)
{
    drain(sink, Z_FINISH);
    if (!sink->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&sink->error));
    return false;
}

void sink_write(struct sink *sink, const void *bytes, size_t size)
{
    for (size_t done = 0, part = 0; done < size; done += part) {
        part = MIN(size - done, SINK_BUFFER_SIZE);
        sink_reserve(sink, part);
        sink->at = mempcpy(sink->at, (const char *)bytes + done, part);
    }
}

GBytes *gzip_whole(const GByteArray *bytes)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    g_assert(compressor);
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes->len);
    void *packed = g_malloc(room);
    size_t size = libdeflate_gzip_compress(compressor, bytes->data, bytes->len, packed, room);
    libdeflate_free_compressor(compressor);
    return g_bytes_new_take(g_realloc(packed, size), size);
}

void sink_write_whole(struct sink *sink, const GByteArray *bytes)
{
    if (!sink->gzip) {
        sink_write(sink, bytes->data, bytes->len);
        return;
    }
    end_gzip(sink);
    g_autoptr(GBytes) packed = gzip_whole(bytes);
    sink_write(sink, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

void sink_decimal(struct sink *sink, uint64_t number)
{
    char digits[2 * MAX_DIGITS];
    char *first = digits + MAX_DIGITS;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    sink_reserve(sink, MAX_DIGITS);
    /* A copy of fixed size needs no call. */
    memcpy(sink->at, first, MAX_DIGITS);
    sink->at += digits + MAX_DIGITS - first;
}

void sink_printf(struct sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sink_text(sink, text);
}

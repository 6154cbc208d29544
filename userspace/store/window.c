#include "store/window.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/array.h"
#include "base/units.h"
#include "profile/copier.h"
#include "store/columns.h"

#define COMPRESSION_LEVEL 1
/* A new block has its own code tables, which pay off from about this many bytes. */
#define MIN_BLOCK_SIZE 1024

/* A zstd skippable frame, so that `zstd -dc` shows the rest. All is little-endian. */
struct header {
    uint32_t frame_magic;
    uint32_t frame_size;
    char signature[8];
    uint32_t version;
    uint32_t summary_size;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(msgpack_sbuffer, msgpack_sbuffer_free)

static struct header make_header(uint32_t summary_size)
{
    return (struct header){
        .frame_magic = GUINT32_TO_LE(ZSTD_MAGIC_SKIPPABLE_START),
        .frame_size = GUINT32_TO_LE(sizeof(struct header) - offsetof(struct header, signature)),
        .signature = {'c', 'p', 'r', 'o', 'f', 'w', 'i', 'n'},
        .version = GUINT32_TO_LE(WINDOW_VERSION),
        .summary_size = GUINT32_TO_LE(summary_size),
    };
}

static struct profile *summarize(const struct profile *window)
{
    struct profile *summary = profile_new();
    AUTO(copier) copier = copier_new(summary, window);
    g_autofree int64_t *cpu = g_new0(int64_t, window->processes.count);
    TABLE_FOREACH (const struct sample, sample, &window->samples)
        cpu[profile_threads(window)[sample->thread].process] += sample->weight;
    for (uint32_t id = 0; id < window->processes.count; id++) {
        struct thread thread = {.process = copier_map(copier, TABLE_processes, id)};
        if (!cpu[id])
            continue;
        struct sample sample = {.time = window->start, .weight = cpu[id]};
        sample.thread = table_intern(&summary->threads, &thread);
        table_append(&summary->samples, &sample);
    }
    for (uint32_t id = 1; id < window->facts.count; id++)
        copier_map(copier, TABLE_facts, id);
    for (uint32_t id = 1; id < window->tallies.count; id++)
        copier_map(copier, TABLE_tallies, id);
    return summary;
}

static bool compress_block(ZSTD_CCtx *context, ZSTD_inBuffer *in, ZSTD_EndDirective then,
                           GByteArray *out, GError **error)
{
    for (size_t left = 1; left;) {
        guint8 bytes[16384];
        ZSTD_outBuffer chunk = {bytes, sizeof bytes};
        left = ZSTD_compressStream2(context, &chunk, in, then);
        if (ZSTD_isError(left))
            return fail(error, "cannot compress a window: %s", ZSTD_getErrorName(left));
        g_byte_array_append(out, bytes, chunk.pos);
    }
    return true;
}

static bool append_frame(GByteArray *out, const struct profile *profile, GError **error)
{
    g_autoptr(msgpack_sbuffer) packed = msgpack_sbuffer_new();
    g_autoptr(GArray) breaks = columns_pack(profile, packed);
    g_autoptr(ZSTD_CCtx) context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(context, packed->size);
    ZSTD_inBuffer in = {packed->data};
    ARRAY_FOREACH (const size_t, offset, breaks) {
        in.size = *offset;
        if (in.size - in.pos >= MIN_BLOCK_SIZE &&
            !compress_block(context, &in, ZSTD_e_flush, out, error))
            return false;
    }
    in.size = packed->size;
    return compress_block(context, &in, ZSTD_e_end, out, error);
}

bool window_write(struct new_file *file, const struct profile *window, GError **error)
{
    AUTO(profile) summary = summarize(window);
    g_autoptr(GByteArray) frames = g_byte_array_new();
    if (!append_frame(frames, summary, error))
        return false;
    struct header header = make_header(frames->len);
    return append_frame(frames, window, error) &&
           new_file_write(file, &header, sizeof header, error) &&
           new_file_write(file, frames->data, frames->len, error);
}

static bool read_at(int fd, void *bytes, size_t size, off_t offset, GError **error)
{
    ssize_t got = pread(fd, bytes, size, offset);
    if (got < 0)
        return fail_errno(error, "it cannot be read");
    return (size_t)got == size || fail(error, "it is cut short");
}

static bool locate(int fd, enum window_part part, off_t *offset, off_t *size, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "it is not a regular file");
    struct header header = {0};
    struct header expected = make_header(0);
    if (status.st_size >= (off_t)sizeof header && !read_at(fd, &header, sizeof header, 0, error))
        return false;
    if (memcmp(&header, &expected, offsetof(struct header, version)) != 0 || !header.version)
        return fail(error, "it is not a cprof window");
    if (header.version != expected.version)
        return fail(error,
                    "it has format version %u and this cprof reads up to %d; use a newer cprof",
                    GUINT32_FROM_LE(header.version), WINDOW_VERSION);
    off_t body = (off_t)sizeof header + GUINT32_FROM_LE(header.summary_size);
    *offset = part == WINDOW_BODY ? body : (off_t)sizeof header;
    *size = (part == WINDOW_BODY ? status.st_size : body) - *offset;
    if (*size > WINDOW_MAX_BYTES)
        return fail(error, "it passes the limit of %s", units_size(WINDOW_MAX_BYTES).text);
    return body < status.st_size || fail(error, "it is cut short");
}

static char *decompress(const char *frame, size_t frame_size, size_t *size, GError **error)
{
    unsigned long long claimed = ZSTD_getFrameContentSize(frame, frame_size);
    if (claimed == ZSTD_CONTENTSIZE_ERROR || claimed == ZSTD_CONTENTSIZE_UNKNOWN) {
        fail(error, "it is damaged (no zstd frame of a stated size)");
        return NULL;
    }
    if (claimed > WINDOW_MAX_BYTES) {
        fail(error, "it decompresses past the limit of %s", units_size(WINDOW_MAX_BYTES).text);
        return NULL;
    }
    g_autofree char *bytes = g_try_malloc(claimed + 1);
    *size = bytes ? ZSTD_decompress(bytes, claimed, frame, frame_size) : 0;
    if (!bytes)
        fail(error, "there is no memory for its %s", units_size((int64_t)claimed).text);
    else if (ZSTD_isError(*size))
        fail(error, "it is damaged or cut short (%s)", ZSTD_getErrorName(*size));
    else
        return g_steal_pointer(&bytes);
    return NULL;
}

struct profile *window_read(int fd, enum window_part part, GError **error)
{
    off_t offset = 0;
    off_t frame_size = 0;
    if (!locate(fd, part, &offset, &frame_size, error))
        return NULL;
    g_autofree char *frame = g_malloc(frame_size + 1);
    if (!read_at(fd, frame, frame_size, offset, error))
        return NULL;
    size_t size = 0;
    g_autofree char *bytes = decompress(frame, frame_size, &size, error);
    return bytes ? columns_unpack(bytes, size, error) : NULL;
}

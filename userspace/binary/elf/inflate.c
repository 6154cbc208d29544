/*
 * Compressed sections. Inflating them is most of the price of lines. libelf would do it with zlib,
 * which takes three times as long as libdeflate, and before version 0.189 it knows no zstd.
 */
#include <libdeflate.h>
#include <xxhash.h>
#include <zstd.h>

#include "binary/elf/elf_file.h"

#define COMPRESSED_BY_ZSTD 2
/* Room for the C library's, which every window asks about. */
#define KEPT_BYTES_MAX ((size_t)12 << 20)

/* Known by content, so that it holds no file open. */
struct inflated {
    XXH128_hash_t source;
    GBytes *bytes;
};

static bool decompress(uint32_t method, const void *from, size_t size, void *to, size_t full_size)
{
    if (method == COMPRESSED_BY_ZSTD)
        return ZSTD_decompress(to, full_size, from, size) == full_size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && method == ELFCOMPRESS_ZLIB &&
                libdeflate_zlib_decompress(inflater, from, size, to, full_size, NULL) == 0;
    libdeflate_free_decompressor(inflater);
    return done;
}

static GBytes *recall(GQueue *kept, XXH128_hash_t source)
{
    for (GList *link = kept->head; link; link = link->next) {
        if (XXH128_isEqual(((struct inflated *)link->data)->source, source))
            return g_bytes_ref(((struct inflated *)link->data)->bytes);
    }
    return NULL;
}

static void keep(GQueue *kept, XXH128_hash_t source, GBytes *bytes)
{
    size_t total = g_bytes_get_size(bytes);
    if (total > KEPT_BYTES_MAX)
        return;
    for (GList *link = kept->head; link; link = link->next)
        total += g_bytes_get_size(((struct inflated *)link->data)->bytes);
    while (total > KEPT_BYTES_MAX) {
        g_autofree struct inflated *oldest = g_queue_pop_head(kept);
        total -= g_bytes_get_size(oldest->bytes);
        g_bytes_unref(oldest->bytes);
    }
    struct inflated newest = {source, g_bytes_ref(bytes)};
    g_queue_push_tail(kept, g_memdup2(&newest, sizeof newest));
}

static GBytes *contents_of(const Elf_Data *raw, const GElf_Chdr *header, size_t header_size)
{
    static GQueue kept;
    XXH128_hash_t source = XXH3_128bits(raw->d_buf, raw->d_size);
    GBytes *bytes = recall(&kept, source);
    if (bytes)
        return bytes;
    g_autofree void *buffer = g_try_malloc(header->ch_size);
    if (!buffer || !decompress(header->ch_type, (char *)raw->d_buf + header_size,
                               raw->d_size - header_size, buffer, header->ch_size))
        return NULL;
    bytes = g_bytes_new_take(g_steal_pointer(&buffer), header->ch_size);
    keep(&kept, source, bytes);
    return bytes;
}

bool elf_file_inflate(struct elf_file *file, struct section *section)
{
    if (!(section->header.sh_flags & SHF_COMPRESSED))
        return true;
    GElf_Chdr header;
    size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    Elf_Data *raw = elf_rawdata(section->handle, NULL);
    Elf_Data *data = elf_getdata(section->handle, NULL);
    if (!raw || !data || raw->d_size < header_size || !gelf_getchdr(section->handle, &header))
        return false;
    GBytes *bytes = contents_of(raw, &header, header_size);
    if (!bytes)
        return false;
    g_ptr_array_add(file->inflated, bytes);

    /* Versions of libdw differ in which of the two they read. */
    raw->d_buf = data->d_buf = (void *)g_bytes_get_data(bytes, NULL);
    raw->d_size = data->d_size = section->header.sh_size = g_bytes_get_size(bytes);
    raw->d_type = data->d_type = ELF_T_BYTE;
    section->header.sh_flags &= ~SHF_COMPRESSED;
    return gelf_update_shdr(section->handle, &section->header);
}

#include "binary/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <sys/auxv.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/text.h"

#define MAX_BUILD_ID 64

static struct elf_file *adopt(Elf *elf, void *own_bytes, GError **error)
{
    AUTO(elf_file) file = g_new0(struct elf_file, 1);
    file->elf = elf;
    file->own_bytes = own_bytes;
    file->inflated = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    file->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    if (!elf || !gelf_getehdr(elf, &file->header) ||
        !(file->bytes = (const uint8_t *)elf_rawfile(elf, &file->size))) {
        fail(error, "it is damaged: %s", elf_errmsg(-1));
        return NULL;
    }
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_offset > file->size)
            continue;
        segment.p_filesz = MIN(segment.p_filesz, file->size - segment.p_offset);
        g_array_append_val(file->segments, segment);
    }
    return g_steal_pointer(&file);
}

struct elf_file *elf_file_open(int fd, GError **error)
{
    auto_fd int owned = fd;
    if (owned < 0) {
        if (errno == ENOEXEC)
            fail(error, "it is not an ELF file");
        else
            fail_errno(error, "cannot open it");
        return NULL;
    }
    elf_version(EV_CURRENT);
    struct elf_file *file = adopt(elf_begin(owned, ELF_C_READ_MMAP, NULL), NULL, error);
    if (file)
        elf_cntl(file->elf, ELF_C_FDDONE);
    return file;
}

struct elf_file *elf_file_open_memory(void *bytes, size_t size, GError **error)
{
    elf_version(EV_CURRENT);
    return adopt(elf_memory(bytes, size), bytes, error);
}

struct elf_file *elf_file_open_vdso(GError **error)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!image) {
        fail(error, "this kernel has no vDSO");
        return NULL;
    }
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    return elf_file_open_memory(g_memdup2(image, size), size, error);
}

struct elf_file *elf_file_new_empty(void)
{
    return g_new0(struct elf_file, 1);
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    g_free(file->go_table.value);
    if (file->eh_frame.value)
        dwarf_cfi_end(file->eh_frame.value);
    dwarf_end(file->dwarf.value);
    elf_file_free(file->debug_file.value);
    elf_end(file->elf);
    g_clear_pointer(&file->segments, g_array_unref);
    g_clear_pointer(&file->inflated, g_ptr_array_unref);
    g_free(file->own_bytes);
    g_free(file);
}

bool elf_file_is_native(const struct elf_file *file)
{
    return file->header.e_machine == NATIVE_MACHINE && file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

uint64_t elf_file_base(const struct elf_file *file)
{
    return file->segments->len ? g_array_index(file->segments, GElf_Phdr, 0).p_vaddr : 0;
}

const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t offset)
{
    const GElf_Phdr *found = NULL;
    ARRAY_FOREACH (GElf_Phdr, segment, file->segments)
        if (offset - segment->p_offset < segment->p_filesz && (!found || segment->p_flags & PF_X))
            found = segment;
    return found;
}

const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, uint64_t size)
{
    ARRAY_FOREACH (GElf_Phdr, segment, file->segments) {
        uint64_t inside = address - segment->p_vaddr;
        if (inside < segment->p_filesz && size <= segment->p_filesz - inside)
            return file->bytes + segment->p_offset + inside;
    }
    return NULL;
}

bool elf_file_read(const struct elf_file *file, uint64_t address, void *value, size_t size)
{
    const uint8_t *bytes = elf_file_bytes(file, address, size);
    if (bytes)
        memcpy(value, bytes, size);
    return bytes != NULL;
}

char *elf_file_build_id(const struct elf_file *file)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    return size > 0 && size <= MAX_BUILD_ID ? text_hex(id, size) : NULL;
}

/*
 * Going by sections, libdw misses a search table that comes after .eh_frame, as gold, mold and BOLT
 * place it, and indexes every function instead. Without that section it goes by the segments.
 */
static Dwarf_CFI *find_eh_frame(const struct elf_file *file)
{
    struct section table, frames;
    if (!elf_file_find_section(file, ".eh_frame_hdr", &table) ||
        !elf_file_find_section(file, ".eh_frame", &frames) ||
        elf_ndxscn(table.handle) < elf_ndxscn(frames.handle))
        return dwarf_getcfi_elf(file->elf);
    GElf_Shdr nameless = frames.header;
    nameless.sh_name = 0;
    gelf_update_shdr(frames.handle, &nameless);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(file->elf);
    gelf_update_shdr(frames.handle, &frames.header);
    return cfi ?: dwarf_getcfi_elf(file->elf);
}

Dwarf_CFI *elf_file_eh_frame(struct elf_file *file)
{
    return LAZY_GET(file->eh_frame, find_eh_frame(file));
}

/* An ELF file, mapped in the parser. Addresses are those that the file was linked for. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdint.h>

#include "base/auto.h"
#include "base/error.h"
#include "binary/machine.h"

struct range {
    uint64_t start;
    uint64_t end;
};

static inline bool range_has(struct range range, uint64_t address)
{
    return range.start <= address && address < range.end;
}

/* Cuts a range at `border`, and keeps the side that has `address`. */
static inline void range_split(struct range *range, uint64_t border, uint64_t address)
{
    if (border <= address)
        range->start = MAX(range->start, border);
    else
        range->end = MIN(range->end, border);
}

/* Where to look for the files that belong to the one being asked about. */
struct file_search {
    int opener;
    int root_fd;
    const char *path;
    char *const *debug_dirs;
};

/* A part of a file that is looked for on first use. */
#define LAZY(type)                                                                                 \
    struct {                                                                                       \
        bool tried;                                                                                \
        type *value;                                                                               \
    }
#define LAZY_GET(part, find)                                                                       \
    ((part).tried ? (part).value : ((part).tried = true, (part).value = (find)))

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    const uint8_t *bytes;
    size_t size;
    void *own_bytes;     /* of an image that is not a mapping */
    GPtrArray *inflated; /* GBytes, of sections */
    GArray *segments;    /* GElf_Phdr, of type PT_LOAD and within the file */
    const struct file_search *search;
    LAZY(Dwarf_CFI) eh_frame;
    LAZY(Dwarf_CFI) debug_frame;
    LAZY(Dwarf) dwarf;
    LAZY(struct elf_file) debug_file;
    LAZY(struct go_table) go_table;
};

/* Takes over `fd`. If that is -1, errno becomes the error. */
struct elf_file *elf_file_open(int fd, GError **error);
/* Takes over `bytes`. */
struct elf_file *elf_file_open_memory(void *bytes, size_t size, GError **error);
struct elf_file *elf_file_open_vdso(GError **error);
/* For a question about a file that is no ELF file, and needs only its `search`. */
struct elf_file *elf_file_new_empty(void);
void elf_file_free(struct elf_file *file);
DEFINE_AUTO(elf_file)

bool elf_file_is_native(const struct elf_file *file);
uint64_t elf_file_base(const struct elf_file *file);
/* The segment that holds a file offset, or NULL. */
const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t offset);
/* NULL unless all `size` bytes are in the file. */
const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, uint64_t size);
bool elf_file_read(const struct elf_file *file, uint64_t address, void *value, size_t size);

struct section {
    Elf_Scn *handle; /* NULL before the first */
    GElf_Shdr header;
    const char *name;
};

/* Steps to the next section that has contents. */
bool elf_file_next_section(const struct elf_file *file, struct section *section);
bool elf_file_find_section(const struct elf_file *file, const char *name, struct section *section);
bool elf_file_section_at(const struct elf_file *file, uint64_t address, struct section *section);
/* Puts the contents of a compressed section in its place, for libdw to find. */
bool elf_file_inflate(struct elf_file *file, struct section *section);
bool section_is_plt(const struct section *section);

static inline struct range section_range(const struct section *section)
{
    return (struct range){section->header.sh_addr,
                          section->header.sh_addr + section->header.sh_size};
}

/* The dynamic relocation of the word at `address`, and its symbol's name or NULL. */
bool elf_file_relocation(const struct elf_file *file, uint64_t address, GElf_Rela *relocation,
                         const char **symbol);
/* Lower-case hex, or NULL. */
char *elf_file_build_id(const struct elf_file *file);
Dwarf_CFI *elf_file_eh_frame(struct elf_file *file);

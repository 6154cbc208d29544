/* The bounds of functions that have no symbol, from .eh_frame. libdw tells only those of a row. */
#include <dwarf.h>

#include "base/search.h"
#include "binary/names/sites.h"

/* As assemblers write it. One in another encoding contains no site, and so is ignored. */
struct fde {
    uint32_t length;
    uint32_t cie;  /* 0 if this is a CIE itself */
    int32_t start; /* from this field */
    uint32_t size;
};

struct search_header {
    uint8_t version;
    uint8_t frames_encoding;
    uint8_t count_encoding;
    uint8_t row_encoding;
    int32_t frames;
    uint32_t count;
};

/* From the start of the header. */
struct search_row {
    int32_t start;
    int32_t fde;
};

static struct range range_of(const struct elf_file *file, uint64_t address)
{
    struct fde fde;
    if (!elf_file_read(file, address, &fde, sizeof fde) || fde.cie == 0)
        return (struct range){0};
    uint64_t start = address + offsetof(struct fde, start) + fde.start;
    return (struct range){start, start + fde.size};
}

static void bound(struct site *site, struct range function)
{
    if (!site->name && !site->function.end && range_has(function, site->address))
        site->function = function;
}

static uint64_t find_search_table(const struct elf_file *file, struct search_header *header)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME &&
            elf_file_read(file, segment.p_vaddr, header, sizeof *header) &&
            header->count_encoding == DW_EH_PE_udata4 &&
            header->row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
            return segment.p_vaddr;
    return 0;
}

/* A row outside the file lies above all code. */
static struct search_row row_at(const struct elf_file *file, uint64_t table, uint64_t index)
{
    struct search_row row = {INT32_MAX};
    elf_file_read(file, table + sizeof(struct search_header) + index * sizeof row, &row,
                  sizeof row);
    return row;
}

static struct range search(const struct elf_file *file, uint64_t table, uint32_t count,
                           uint64_t address)
{
    uint64_t past = FIRST_WHERE(i, count, table + row_at(file, table, i).start > address);
    return past ? range_of(file, table + row_at(file, table, past - 1).fde) : (struct range){0};
}

static void scan(struct sites *sites, const struct elf_file *file, struct range frames)
{
    uint32_t length;
    for (uint64_t at = frames.start;
         at < frames.end && elf_file_read(file, at, &length, sizeof length);
         at += sizeof length + length) {
        struct range function = length ? range_of(file, at) : (struct range){0};
        for (SITES_IN(site, sites, function))
            bound(site, function);
    }
}

void sites_bound_by_fdes(struct sites *sites, struct elf_file *file)
{
    struct search_header header;
    struct section frames;
    uint64_t table = find_search_table(file, &header);
    if (!table && elf_file_find_section(file, ".eh_frame", &frames))
        scan(sites, file, section_range(&frames));
    for (struct site *site = sites->all; table && site < sites->all + sites->count; site++)
        if (!site->name)
            bound(site, search(file, table, header.count, site->address));
}

/* A PLT stub is named after the relocation of the slot that it jumps through. */
#include "binary/names/sites.h"

#define ENTRY_SIZE 16

#if defined(__aarch64__)
static struct range entry_at(const struct elf_file *file, const struct section *plt,
                             uint64_t address)
{
    uint64_t start = address - (address - plt->header.sh_addr) % ENTRY_SIZE;
    return (struct range){start, start + ENTRY_SIZE};
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
static uint64_t slot_of(const struct elf_file *file, struct range entry)
{
    uint32_t code[2];
    if (!elf_file_read(file, entry.start, code, sizeof code) ||
        (code[0] & 0x9f00001f) != 0x90000010 || (code[1] & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = (int32_t)((code[0] >> 5 & 0x7ffff) << 13 | (code[0] >> 29 & 3) << 11) >> 11;
    return (entry.start & ~UINT64_C(0xfff)) + pages * 4096 + (code[1] >> 10 & 0xfff) * 8;
}
#else
static struct range entry_at(const struct elf_file *file, const struct section *plt,
                             uint64_t address)
{
    /* Stubs that are never bound lazily can be a jump and two bytes of padding. */
    const uint8_t *first = elf_file_bytes(file, plt->header.sh_addr, 8);
    bool is_short = first && first[0] == 0xff && first[1] == 0x25 && first[6] != 0x68;
    uint64_t size = is_short ? ENTRY_SIZE / 2 : ENTRY_SIZE;
    uint64_t start = address - (address - plt->header.sh_addr) % size;
    return (struct range){start, start + size};
}

/* [endbr64] [mov $INDEX,%r11d] [bnd] jmp *SLOT(%rip) */
static uint64_t slot_of(const struct elf_file *file, struct range entry)
{
    uint8_t code[2 * ENTRY_SIZE] = {0};
    elf_file_read(file, entry.start, code, entry.end - entry.start);
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += memcmp(code + at, "\x41\xbb", 2) == 0 ? 6 : 0;
    at += code[at] == 0xf2;
    int32_t distance;
    memcpy(&distance, code + at + 2, sizeof distance);
    return memcmp(code + at, "\xff\x25", 2) == 0 ? entry.start + at + 6 + distance : 0;
}
#endif

static void name_stub(struct sites *sites, struct site *site, const char *target)
{
    g_autofree char *name = g_strconcat(target, "@plt", NULL);
    site->name = g_string_chunk_insert_const(sites->strings, name);
}

void sites_name_plt_stubs(struct sites *sites, struct elf_file *file)
{
    /* The slot of an indirect function has no symbol, only the address of its resolver. */
    g_autoptr(GArray) resolvers = g_array_new(FALSE, FALSE, sizeof(struct site));
    for (struct section plt = {0}; elf_file_is_native(file) && elf_file_next_section(file, &plt);) {
        if (!section_is_plt(&plt))
            continue;
        for (SITES_IN(site, sites, section_range(&plt))) {
            site->function = entry_at(file, &plt, site->address);
            uint64_t slot = slot_of(file, site->function);
            GElf_Rela relocation;
            const char *symbol;
            if (!slot || !elf_file_relocation(file, slot, &relocation, &symbol))
                continue;
            if (symbol)
                name_stub(sites, site, readable_name(symbol, sites->strings));
            else
                g_array_append_vals(resolvers,
                                    &(struct site){relocation.r_addend, site - sites->all}, 1);
        }
    }
    if (resolvers->len == 0)
        return;
    struct sites targets = {(struct site *)(void *)resolvers->data, resolvers->len, sites->strings};
    sites_sort(&targets);
    sites_name_from_symbols(&targets, file);
    for (size_t i = 0; i < targets.count; i++)
        if (targets.all[i].name)
            name_stub(sites, &sites->all[targets.all[i].index], targets.all[i].name);
}

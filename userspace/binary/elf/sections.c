/* Sections, and the relocations in them. */
#include "binary/elf/elf_file.h"

bool elf_file_next_section(const struct elf_file *file, struct section *section)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    while ((section->handle = elf_nextscn(file->elf, section->handle))) {
        if (gelf_getshdr(section->handle, &section->header) &&
            section->header.sh_type != SHT_NOBITS) {
            section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
            return true;
        }
    }
    return false;
}

bool elf_file_find_section(const struct elf_file *file, const char *name, struct section *section)
{
    for (section->handle = NULL; elf_file_next_section(file, section);)
        if (strcmp(section->name, name) == 0)
            return true;
    return false;
}

bool elf_file_section_at(const struct elf_file *file, uint64_t address, struct section *section)
{
    for (section->handle = NULL; elf_file_next_section(file, section);)
        if (section->header.sh_flags & SHF_ALLOC && range_has(section_range(section), address))
            return true;
    return false;
}

bool section_is_plt(const struct section *section)
{
    return g_str_has_prefix(section->name, ".plt") || strcmp(section->name, ".iplt") == 0;
}

static const char *symbol_name(const struct elf_file *file, size_t table, size_t index)
{
    Elf_Scn *symbols = elf_getscn(file->elf, table);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (index == 0 || !gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)index, &symbol))
        return NULL;
    return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

bool elf_file_relocation(const struct elf_file *file, uint64_t address, GElf_Rela *relocation,
                         const char **symbol)
{
    /* In this order, and backwards, because .rela.dyn can begin with a million relative ones. */
    static const char *const tables[] = {".rela.plt", ".rela.iplt", ".rela.dyn", ".rela"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        struct section table;
        Elf_Data *data =
            elf_file_find_section(file, tables[i], &table) ? elf_getdata(table.handle, NULL) : NULL;
        for (size_t row = data ? data->d_size / sizeof(Elf64_Rela) : 0; row-- > 0;) {
            if (gelf_getrela(data, (int)row, relocation) && relocation->r_offset == address) {
                *symbol = symbol_name(file, table.header.sh_link, GELF_R_SYM(relocation->r_info));
                return true;
            }
        }
    }
    return false;
}

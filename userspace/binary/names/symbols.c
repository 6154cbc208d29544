/* Names from symbol tables. A symbol's text is read only where it may name a site. */
#include "binary/elf/debug_file.h"
#include "binary/names/sites.h"

#define VERSION_HIDDEN 0x8000

struct symbol {
    Elf *elf; /* NULL if there is no symbol */
    struct range range;
    uint32_t strings;
    uint32_t name;
    bool is_local;
    bool is_old_version;
    bool is_from_full_table;
};

struct candidates {
    struct symbol covering; /* the innermost whose size reaches the site */
    struct symbol nearest;  /* the last to start at or before it, and after the previous site */
};

static const char *text_of(const struct symbol *symbol)
{
    return elf_strptr(symbol->elf, symbol->strings, symbol->name) ?: "";
}

/* Lower for the alias that a programmer is likelier to have written. */
static uint64_t obscurity(const struct symbol *symbol)
{
    const char *text = text_of(symbol);
    /* Without its prefix, it could not be told from the C library's function that calls it. */
    if (g_str_has_prefix(text, "__vdso_"))
        return 0;
    size_t length = strcspn(text, "@");
    bool is_old = symbol->is_old_version || (text[length] && text[length + 1] != '@');
    uint64_t underscores = length ? MIN(strspn(text, "_"), 3) : 4;
    return underscores << 34 | (uint64_t)is_old << 33 | (uint64_t)symbol->is_local << 32 | length;
}

static void offer(struct symbol *best, const struct symbol *symbol)
{
    bool is_better = !best->elf || symbol->range.start > best->range.start;
    if (!is_better && symbol->range.start == best->range.start) {
        uint64_t ours = obscurity(symbol), theirs = obscurity(best);
        is_better = ours < theirs || (ours == theirs && strcmp(text_of(symbol), text_of(best)) < 0);
    }
    if (is_better)
        *best = *symbol;
}

static bool is_code(Elf *elf, const GElf_Sym *entry, uint32_t strings)
{
    int type = GELF_ST_TYPE(entry->st_info);
    if (entry->st_shndx == SHN_UNDEF || entry->st_name == 0)
        return false;
    if (type != STT_NOTYPE)
        return type == STT_FUNC || type == STT_GNU_IFUNC;
    /* Assembly often leaves out the type. "$x" and the like mark kinds of content. */
    GElf_Shdr section;
    const char *text = elf_strptr(elf, strings, entry->st_name);
    return gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) &&
           section.sh_flags & SHF_EXECINSTR && text && text[0] != '$' && text[0] != '.';
}

static bool scan(const struct sites *sites, struct candidates *candidates,
                 const struct elf_file *file, const char *table_name)
{
    struct section table, versions;
    if (!file || !elf_file_find_section(file, table_name, &table))
        return false;
    bool is_full = table.header.sh_type == SHT_SYMTAB;
    Elf_Data *data = elf_getdata(table.handle, NULL);
    Elf_Data *version_data = !is_full && elf_file_find_section(file, ".gnu.version", &versions)
                                 ? elf_getdata(versions.handle, NULL)
                                 : NULL;
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        if (!is_code(file->elf, &entry, table.header.sh_link))
            continue;
        GElf_Versym version = 0;
        gelf_getversym(version_data, i, &version);
        struct symbol symbol = {
            .elf = file->elf,
            .range = {entry.st_value, entry.st_value + entry.st_size},
            .strings = table.header.sh_link,
            .name = entry.st_name,
            .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
            .is_old_version = version & VERSION_HIDDEN,
            .is_from_full_table = is_full,
        };
        size_t at = sites_from(sites, entry.st_value);
        if (at < sites->count &&
            (!candidates[at].nearest.elf || entry.st_value >= candidates[at].nearest.range.start))
            offer(&candidates[at].nearest, &symbol);
        for (; at < sites->count && sites->all[at].address < symbol.range.end; at++)
            offer(&candidates[at].covering, &symbol);
    }
    return true;
}

/* A symbol without a size names what follows only where that cannot be another function. */
static bool label_reaches(const struct symbol *label, const struct site *site,
                          const struct elf_file *file)
{
    if (!label->elf || label->range.end != label->range.start)
        return false;
    if (site->function.end)
        return range_has(site->function, label->range.start);
    struct section section;
    return label->is_from_full_table && elf_file_section_at(file, site->address, &section) &&
           range_has(section_range(&section), label->range.start);
}

static void take_name(struct site *site, const struct symbol *symbol, const struct sites *sites)
{
    const struct site *previous = site > sites->all ? site - 1 : NULL;
    if (symbol->range.end > symbol->range.start || !site->function.end)
        site->function = symbol->range;
    if (previous && previous->name && previous->function.start == site->function.start &&
        symbol->range.end > symbol->range.start)
        site->name = previous->name;
    else if (*text_of(symbol))
        site->name = readable_name(text_of(symbol), sites->strings);
}

void sites_name_from_symbols(struct sites *sites, struct elf_file *file)
{
    g_autofree struct candidates *candidates = g_new0(struct candidates, sites->count);
    AUTO(elf_file) packed = NULL;
    if (!scan(sites, candidates, file, ".symtab") &&
        !scan(sites, candidates, debug_file_of(file), ".symtab")) {
        packed = debug_file_unpack(file);
        scan(sites, candidates, packed, ".symtab");
    }
    scan(sites, candidates, file, ".dynsym");

    for (size_t i = 0; i < sites->count; i++)
        if (!sites->all[i].name && candidates[i].covering.elf)
            take_name(&sites->all[i], &candidates[i].covering, sites);

    sites_bound_by_fdes(sites, file);
    struct symbol nearest = {0};
    for (size_t i = 0; i < sites->count; i++) {
        if (candidates[i].nearest.elf)
            nearest = candidates[i].nearest;
        if (!sites->all[i].name && label_reaches(&nearest, &sites->all[i], file))
            take_name(&sites->all[i], &nearest, sites);
    }
}

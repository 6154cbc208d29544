/* The question is one byte for the kind of search, then the names, each with its zero byte. */
#include "binary/exports.h"

#include "base/array.h"
#include "binary/elf/go_table.h"
#include "binary/reader/request.h"

struct search {
    const struct elf_file *file;
    GHashTable *missing; /* from name to struct export */
    bool initials[256];  /* of the names, which spares most symbols the hashing */
};

static struct export *take(struct search *search, const char *name, uint64_t address, uint64_t size)
{
    struct export *export = NULL;
    if (!name || !search->initials[(uint8_t)*name] ||
        !g_hash_table_steal_extended(search->missing, name, NULL, (void **)&export))
        return NULL;
    *export = (struct export){.address = address, .size = size, .is_found = true};
    elf_file_read(search->file, address, &export->value, MIN(size, sizeof export->value));
    return export;
}

static enum tls_access tls_access_of(uint32_t relocation)
{
    bool is_x86 = NATIVE_MACHINE == EM_X86_64;
    if (relocation == (is_x86 ? R_X86_64_TPOFF64 : R_AARCH64_TLS_TPREL))
        return TLS_OFFSET;
    if (relocation == (is_x86 ? R_X86_64_TLSDESC : R_AARCH64_TLSDESC))
        return TLS_DESCRIPTOR;
    return relocation == (is_x86 ? R_X86_64_DTPMOD64 : R_AARCH64_TLS_DTPMOD) ? TLS_MODULE
                                                                             : TLS_NONE;
}

/* A library reaches it through a relocation. Only a program's own block has a fixed place. */
static void locate_thread_local(const struct elf_file *file, size_t symbol, struct export *export)
{
    for (struct section table = {0}; elf_file_next_section(file, &table);) {
        Elf_Data *data = table.header.sh_type == SHT_RELA ? elf_getdata(table.handle, NULL) : NULL;
        GElf_Rela row;
        for (int i = 0; data && gelf_getrela(data, i, &row); i++) {
            if (GELF_R_SYM(row.r_info) == symbol &&
                (export->tls = tls_access_of(GELF_R_TYPE(row.r_info)))) {
                export->address = row.r_offset;
                return;
            }
        }
    }
    bool is_program = file->header.e_type == ET_EXEC;
    GElf_Phdr header, block = {0};
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        is_program |= header.p_type == PT_INTERP;
        block = header.p_type == PT_TLS ? header : block;
    }
    uint64_t mask = MAX(block.p_align, 1) - 1;
    export->tls = is_program ? TLS_FIXED : TLS_NONE;
    export->address += NATIVE_MACHINE == EM_X86_64
                           ? -(block.p_memsz + (-(block.p_vaddr + block.p_memsz) & mask))
                           : (2 * sizeof(uint64_t) + mask) & ~mask;
}

static void search_symbols(struct search *search, const char *table_name)
{
    struct section table;
    if (!g_hash_table_size(search->missing) ||
        !elf_file_find_section(search->file, table_name, &table))
        return;
    Elf_Data *data = elf_getdata(table.handle, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(search->file->elf, table.header.sh_link, symbol.st_name);
        struct export *export = take(search, name, symbol.st_value, symbol.st_size);
        if (export && GELF_ST_TYPE(symbol.st_info) == STT_TLS && table.header.sh_type == SHT_DYNSYM)
            locate_thread_local(search->file, i, export);
    }
}

void exports_answer(struct elf_file *file, const void *question, size_t size, GByteArray *answer)
{
    const char *names = (const char *)question + 1;
    const char *end = (const char *)question + size;
    size_t count = 0;
    for (const char *name = names; name < end; name += strlen(name) + 1)
        count++;
    g_byte_array_set_size(answer, sizeof(struct exports) + count * sizeof(struct export));
    struct exports *exports = memset(answer->data, 0, answer->len);
    if (!elf_file_is_native(file))
        return;

    size_t segments = 0;
    ARRAY_FOREACH (const GElf_Phdr, segment, file->segments) {
        if (segment->p_flags & PF_X && segments < CODE_SEGMENTS_MAX)
            exports->segments[segments++] =
                (struct code_segment){segment->p_offset, segment->p_filesz, segment->p_vaddr};
    }
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    struct search search = {file, missing};
    struct export *export = exports->each;
    for (const char *name = names; name < end; name += strlen(name) + 1) {
        g_hash_table_insert(missing, (void *)name, export ++);
        search.initials[(uint8_t)*name] = true;
    }
    for (struct section section = {0}; elf_file_next_section(file, &section);)
        take(&search, section.name, section.header.sh_addr, section.header.sh_size);
    enum export_search kind = *(const uint8_t *)question;
    if (kind != EXPORTS_GO)
        search_symbols(&search, ".dynsym");
    if (kind == EXPORTS_AND_SYMTAB)
        search_symbols(&search, ".symtab");
    struct go_function function;
    for (uint32_t i = 0; kind == EXPORTS_GO && go_function_at(file, i, &function); i++)
        take(&search, function.name, function.range.start,
             function.range.end - function.range.start);
}

struct exports *binary_find_exports(struct binary_reader *reader, struct binary *binary,
                                    const char *const *names, size_t count,
                                    enum export_search search)
{
    g_autoptr(GByteArray) question = g_byte_array_new();
    g_byte_array_append(question, &(uint8_t){search}, 1);
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(question, (const uint8_t *)names[i], strlen(names[i]) + 1);
    auto_message reply = MESSAGE();
    if (reader_ask(reader, binary, REQUEST_EXPORTS, question->data, question->len, &reply, NULL) !=
            ASK_ANSWERED ||
        reply.size != sizeof(struct exports) + count * sizeof(struct export))
        return NULL;
    return g_memdup2(reply.body, reply.size);
}

uint64_t exports_bias(const struct exports *exports, uint64_t start, uint64_t end, uint64_t offset)
{
    /* A mapping begins on a page, which may still hold the end of the segment before. */
    uint64_t middle = offset + (end - start) / 2;
    const struct code_segment *best = exports->segments;
    for (const struct code_segment *next = best + 1;
         next < exports->segments + CODE_SEGMENTS_MAX && next->size && next->offset <= middle;)
        best = next++;
    return start - offset + best->offset - best->address;
}

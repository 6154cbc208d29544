/* The parser's side of the question about probes. */
#include "binary/elf/debug_file.h"
#include "binary/names/sites.h"
#include "binary/probes/probes.h"
#include "binary/reader/request.h"

#define NOTE_STATIC_PROBE 3

struct finding {
    struct elf_file *file;
    GVariantBuilder points;
    GHashTable *offsets; /* of the functions found, which several tables may list */
};

/* 0 unless the address lies in a segment that has this permission. */
static uint64_t offset_of(const struct elf_file *file, uint64_t address, uint32_t permission)
{
    const uint8_t *bytes = elf_file_bytes(file, address, 1);
    const GElf_Phdr *segment = bytes ? elf_file_segment_at(file, bytes - file->bytes) : NULL;
    return segment && segment->p_flags & permission ? bytes - file->bytes : 0;
}

static void add_point(struct finding *finding, const char *name, const char *operands,
                      uint64_t address, uint64_t semaphore)
{
    uint64_t offset = offset_of(finding->file, address, PF_X);
    if (offset && g_utf8_validate(name, -1, NULL) && g_utf8_validate(operands ?: "", -1, NULL))
        g_variant_builder_add(&finding->points, "(smsttx)", name, operands, offset,
                              semaphore ? offset_of(finding->file, semaphore, PF_W) : 0,
                              (int64_t)(semaphore - address));
}

/* A note holds the probe's address, a base and the semaphore's address, and then three texts. */
static void add_static_probe(struct finding *finding, const char *note, size_t size)
{
    uint64_t addresses[3];
    const char *texts[3];
    const char *next = note + sizeof addresses;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        texts[i] = next;
        next = next < note + size ? memchr(next, '\0', note + size - next) : NULL;
        if (!next)
            return;
        next++;
    }
    memcpy(addresses, note, sizeof addresses);
    g_autofree char *name = g_strconcat(texts[0], ":", texts[1], NULL);
    add_point(finding, name, texts[2], addresses[0], addresses[2]);
}

static void add_static_probes(struct finding *finding)
{
    for (struct section section = {0}; elf_file_next_section(finding->file, &section);) {
        Elf_Data *data =
            g_str_equal(section.name, ".note.stapsdt") ? elf_getdata(section.handle, NULL) : NULL;
        GElf_Nhdr header;
        for (size_t next = 0, owner = 0, note = 0;
             data && (next = gelf_getnote(data, next, &header, &owner, &note));) {
            if (header.n_type == NOTE_STATIC_PROBE)
                add_static_probe(finding, (const char *)data->d_buf + note, header.n_descsz);
        }
    }
}

static bool is_named(const char *symbol, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(symbol, name, length) == 0 && (!symbol[length] || symbol[length] == '@'))
        return true;
    /* Demangling is slow, and a mangled name holds the last part of the readable one. */
    const char *colon = strrchr(name, ':');
    if (symbol[0] != '_' || !strstr(symbol, colon ? colon + 1 : name) || strstr(symbol, ".cold"))
        return false;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    return g_str_equal(readable_name(symbol, strings), name);
}

static void add_functions(struct finding *finding, const struct elf_file *holder,
                          const char *table_name, char **names)
{
    struct section table;
    if (!holder || !elf_file_find_section(holder, table_name, &table))
        return;
    Elf_Data *data = elf_getdata(table.handle, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        const char *symbol = GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF
                                 ? elf_strptr(holder->elf, table.header.sh_link, entry.st_name)
                                 : NULL;
        for (char **name = names; symbol && *name; name++) {
            if (is_named(symbol, *name) &&
                g_hash_table_add(finding->offsets, g_strdup_printf("%s %" G_GINT64_MODIFIER "x",
                                                                   *name, entry.st_value)))
                add_point(finding, *name, NULL, entry.st_value, 0);
        }
    }
}

static char *find_interpreter(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        const uint8_t *path = elf_file_bytes(file, segment.p_vaddr, segment.p_filesz);
        if (segment.p_type == PT_INTERP && path)
            return g_utf8_make_valid((const char *)path,
                                     (gssize)strnlen((const char *)path, segment.p_filesz));
    }
    return g_strdup("");
}

void probes_answer(struct elf_file *file, const void *question, size_t size, GByteArray *answer)
{
    if (!elf_file_is_native(file))
        return;
    g_autoptr(GHashTable) offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct finding finding = {.file = file, .offsets = offsets};
    g_variant_builder_init(&finding.points, G_VARIANT_TYPE("a(smsttx)"));
    add_static_probes(&finding);
    g_auto(GStrv) names = g_strsplit(question, "\n", -1);
    if (*names) {
        add_functions(&finding, file, ".dynsym", names);
        add_functions(&finding, file, ".symtab", names);
        add_functions(&finding, debug_file_of(file), ".symtab", names);
    }
    g_autofree char *interpreter = find_interpreter(file);
    g_autoptr(GVariant) result = g_variant_new(PROBES_ANSWER_TYPE, interpreter, &finding.points);
    g_byte_array_append(answer, g_variant_get_data(result), g_variant_get_size(result));
}

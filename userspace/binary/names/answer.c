/* The parser's side of the question about names. */
#include "binary/names/answer.h"

#include "base/array.h"
#include "base/compare.h"
#include "binary/elf/debug_file.h"
#include "binary/elf/go_table.h"
#include "binary/names/sites.h"
#include "binary/reader/request.h"

/* For an offset that no segment holds. It sorts last, and no function contains it. */
#define NO_ADDRESS UINT64_MAX

struct writer {
    GArray *frames;
    GString *text;
    GHashTable *starts; /* in `text`, by the string's address */
};

static uint32_t add_text(struct writer *writer, const char *text)
{
    if (!text)
        return 0;
    uint32_t start = GPOINTER_TO_UINT(g_hash_table_lookup(writer->starts, text));
    if (!start) {
        start = writer->text->len;
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        g_string_append_len(writer->text, valid, (gssize)strlen(valid) + 1);
        g_hash_table_insert(writer->starts, (char *)text, GUINT_TO_POINTER(start));
    }
    return start;
}

static struct name_row add_site(struct writer *writer, struct site *site, uint64_t base)
{
    GArray *frames = site_frames(site);
    g_array_set_size(frames, CLAMP(frames->len, 1, MAX_FRAMES_AT_ADDRESS));
    g_array_index(frames, struct source_frame, 0).function = site->name;
    ARRAY_FOREACH (struct source_frame, frame, frames) {
        struct frame_row row = {add_text(writer, frame->function), add_text(writer, frame->file),
                                frame->line, frame->function_line};
        g_array_append_val(writer->frames, row);
    }
    struct range function =
        site->function.end ? site->function : (struct range){site->address, site->address};
    struct name_row row = {site->address - base, function.start - base,
                           function.end - function.start, frames->len};
    g_clear_pointer(&site->frames, g_array_unref);
    return row;
}

static int by_index(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return COMPARE(a->index, b->index);
}

static void write_answer(struct sites *sites, const uint32_t *offsets, const struct elf_file *file,
                         bool has_lines, GByteArray *answer)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct frame_row));
    g_autoptr(GString) text = g_string_new_len("", 1);
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    struct writer writer = {frames, text, starts};
    g_autofree char *build_id = elf_file_build_id(file);
    struct names_header header = {file->header.e_machine, add_text(&writer, build_id), has_lines};

    if (sites->count)
        qsort(sites->all, sites->count, sizeof *sites->all, by_index);
    for (struct site *site = sites->all; site < sites->all + sites->count; site++) {
        if (site->address == NO_ADDRESS)
            site->address = elf_file_base(file) + offsets[site->index];
        struct name_row row = add_site(&writer, site, elf_file_base(file));
        g_byte_array_append(answer, (guint8 *)&row, sizeof row);
    }
    header.frame_count = frames->len;
    g_byte_array_prepend(answer, (guint8 *)&header, sizeof header);
    g_byte_array_append(answer, (guint8 *)frames->data, frames->len * sizeof(struct frame_row));
    g_byte_array_append(answer, (guint8 *)text->str, text->len);
}

/* Go's table has what its tracebacks show, and lines cost little there. Its symbols have suffixes
 * such as ".abi0". */
static void name_go_functions(struct sites *sites, struct elf_file *file)
{
    for (struct site *site = sites->all; site < sites->all + sites->count; site++) {
        struct go_function function;
        if (!go_find_function(file, site->address, &function))
            continue;
        site->name = function.name;
        site->function = function.range;
        g_array_set_size(site_frames(site), 0);
        go_source_frames(&function, site->address, site->frames);
    }
}

static void answer_names(struct elf_file *file, const uint32_t *offsets, size_t count,
                         bool with_lines, bool are_addresses, GByteArray *answer)
{
    g_autofree struct site *all = g_new0(struct site, count + 1);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(16384);
    struct sites sites = {all, count, strings};
    for (size_t i = 0; i < count; i++) {
        const GElf_Phdr *segment = elf_file_segment_at(file, offsets[i]);
        all[i].address = segment ? offsets[i] - segment->p_offset + segment->p_vaddr : NO_ADDRESS;
        if (are_addresses)
            all[i].address = elf_file_base(file) + offsets[i];
        all[i].index = i;
    }
    sites_sort(&sites);

    if (with_lines)
        sites_add_dwarf_lines(&sites, file);
    name_go_functions(&sites, file);
    sites_name_plt_stubs(&sites, file);
    sites_name_from_symbols(&sites, file);
    write_answer(&sites, offsets, file, debug_file_with(file, "info"), answer);
}

void names_answer(struct elf_file *file, const void *question, size_t size, GByteArray *answer)
{
    answer_names(file, question, size / sizeof(uint32_t), false, false, answer);
}

void names_answer_with_lines(struct elf_file *file, const void *question, size_t size,
                             GByteArray *answer)
{
    answer_names(file, question, size / sizeof(uint32_t), true, false, answer);
}

void names_answer_at_addresses(struct elf_file *file, const void *question, size_t size,
                               GByteArray *answer)
{
    answer_names(file, question, size / sizeof(uint32_t), size > 0, true, answer);
}

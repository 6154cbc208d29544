/* The caller's side of the question about names. */
#include <elf.h>
#include <inttypes.h>

#include "binary/handle.h"
#include "binary/names/answer.h"
#include "binary/reader/request.h"

struct owned_names {
    struct binary_names public;
    struct address_name *names;
    struct source_frame *frames;
    void *answer; /* holds the text that the parser sent */
    GStringChunk *strings;
    bool has_lines;
};

/* The parts of an answer. */
struct parts {
    const struct names_header *header;
    const struct name_row *rows;
    const struct frame_row *frames;
    const char *text;
    size_t text_size;
};

void binary_names_free(struct binary_names *names)
{
    struct owned_names *owned = (struct owned_names *)names;
    if (!owned)
        return;
    g_free(owned->names);
    g_free(owned->frames);
    g_free(owned->answer);
    g_string_chunk_free(owned->strings);
    g_free(owned);
}

static struct owned_names *names_new(size_t count, size_t frame_count)
{
    struct owned_names *owned = g_new0(struct owned_names, 1);
    owned->public.names = owned->names = g_new0(struct address_name, count);
    owned->frames = g_new0(struct source_frame, frame_count);
    owned->strings = g_string_chunk_new(1024);
    return owned;
}

static const char *name_by_address(struct owned_names *owned, const struct binary *binary,
                                   uint32_t address)
{
    const char *slash = strrchr(binary->path, '/');
    g_autofree char *file = g_utf8_make_valid(slash ? slash + 1 : binary->path, -1);
    g_autofree char *name = g_strdup_printf("%s+0x%" PRIx32, file, address);
    return g_string_chunk_insert_const(owned->strings, name);
}

static struct owned_names *unnamed(const struct binary *binary, const uint32_t *offsets,
                                   size_t count)
{
    struct owned_names *owned = names_new(count, count);
    for (size_t i = 0; i < count; i++) {
        owned->frames[i].function = name_by_address(owned, binary, offsets[i]);
        owned->names[i] = (struct address_name){offsets[i], offsets[i], .frame_count = 1,
                                                .frames = &owned->frames[i]};
    }
    return owned;
}

static bool split_answer(const struct message *reply, size_t count, struct parts *parts)
{
    size_t size = sizeof *parts->header + count * sizeof *parts->rows;
    if (reply->size < size)
        return false;
    parts->header = reply->body;
    parts->rows = (const void *)(parts->header + 1);
    parts->frames = (const void *)(parts->rows + count);
    size += parts->header->frame_count * sizeof *parts->frames;
    if (reply->size < size)
        return false;
    parts->text = (const char *)reply->body + size;
    parts->text_size = reply->size - size;

    size_t frame_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts->rows[i].frame_count < 1 || parts->rows[i].frame_count > MAX_FRAMES_AT_ADDRESS)
            return false;
        frame_count += parts->rows[i].frame_count;
    }
    for (size_t at = 0; at < parts->text_size; at += strlen(parts->text + at) + 1)
        if (!g_utf8_validate(parts->text + at, -1, NULL))
            return false;
    return frame_count == parts->header->frame_count;
}

static const char *text_at(const struct parts *parts, uint32_t start)
{
    bool is_start = start > 0 && start < parts->text_size && parts->text[start - 1] == '\0';
    return is_start && parts->text[start] ? parts->text + start : NULL;
}

static const char *arch_of(uint32_t machine)
{
    switch (machine) {
    case EM_X86_64:
        return "x86_64";
    case EM_386:
        return "x86";
    case EM_AARCH64:
        return "arm64";
    default:
        return NULL;
    }
}

static struct owned_names *read_answer(const struct parts *parts, const struct binary *binary,
                                       size_t count)
{
    struct owned_names *owned = names_new(count, parts->header->frame_count);
    const char *build_id = text_at(parts, parts->header->build_id);
    if (build_id && !build_id[strspn(build_id, "0123456789abcdef")])
        owned->public.build_id = build_id;
    owned->public.arch = arch_of(parts->header->machine);
    owned->has_lines = parts->header->has_lines;

    for (size_t i = 0, next = 0; i < count; i++) {
        const struct name_row *row = &parts->rows[i];
        owned->names[i] = (struct address_name){
            .address = row->address,
            .symbol_address = row->symbol_address,
            .symbol_size = row->symbol_size,
            .named = text_at(parts, parts->frames[next].function) != NULL,
            .frame_count = row->frame_count,
            .frames = &owned->frames[next],
        };
        for (size_t end = next + row->frame_count; next < end; next++) {
            const struct frame_row *frame = &parts->frames[next];
            owned->frames[next] = (struct source_frame){
                .function = text_at(parts, frame->function)
                                ?: name_by_address(owned, binary, row->symbol_address),
                .file = text_at(parts, frame->file),
                .line = frame->line,
                .function_line = frame->function_line,
            };
        }
    }
    return owned;
}

static struct owned_names *ask(struct binary_reader *reader, struct binary *binary,
                               enum request_kind kind, const uint32_t *offsets, size_t count,
                               GError **error)
{
    auto_message reply = MESSAGE();
    if (reader_ask(reader, binary, kind, offsets, count * sizeof *offsets, &reply, error) !=
        ASK_ANSWERED)
        return NULL;
    struct parts parts;
    if (!split_answer(&reply, count, &parts)) {
        fail(error, "the reader's answer makes no sense");
        return NULL;
    }
    struct owned_names *owned = read_answer(&parts, binary, count);
    owned->answer = g_steal_pointer(&reply.body);
    return owned;
}

struct binary_names *binary_find_names(struct binary_reader *reader, struct binary *binary,
                                       const uint32_t *offsets, size_t count)
{
    g_autoptr(GError) error = NULL;
    struct owned_names *owned = ask(reader, binary, REQUEST_NAMES, offsets, count, &error)
                                    ?: unnamed(binary, offsets, count);

    /* A question of its own, so that DWARF that is huge or damaged does not cost the names. */
    if (owned->has_lines && reader_wants_lines(reader)) {
        struct owned_names *with_lines = ask(reader, binary, REQUEST_LINES, offsets, count, &error);
        if (with_lines) {
            binary_names_free(&owned->public);
            owned = with_lines;
        }
        g_prefix_error(&error, "no lines: ");
    }
    if (error)
        owned->public.problem = g_string_chunk_insert(owned->strings, error->message);
    return &owned->public;
}

struct binary_names *binary_find_names_at(struct binary_reader *reader, struct binary *binary,
                                          const uint32_t *addresses, size_t count)
{
    return &(ask(reader, binary, REQUEST_LINES_AT, addresses, count, NULL)
                 ?: unnamed(binary, addresses, count))
                ->public;
}

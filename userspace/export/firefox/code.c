/*
 * `libs` and the `shared` tables. Functions, frames and stacks keep their ids, row 0 included:
 * it reads "[unknown]", so a sample without a stack still counts in the call tree.
 */
#include <inttypes.h>
#include <stdio.h>

#include "export/firefox/document.h"

#define GUID_DIGITS 32

/* The first 16 bytes as a little-endian GUID, and then an age of 0. */
static void write_breakpad_id(struct sink *out, const char *build_id)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t length = strspn(build_id, "0123456789abcdef");
    char id[GUID_DIGITS + 2] = {[GUID_DIGITS] = '0'};
    for (size_t i = 0; i < GUID_DIGITS; i++) {
        size_t from = 2 * (size_t)order[i / 2] + i % 2;
        id[i] = from < length ? g_ascii_toupper(build_id[from]) : '0';
    }
    json_text(out, "breakpadId", id);
    json_text(out, "codeId", length && !build_id[length] ? build_id : NULL);
}

static void write_libraries(struct sink *out, const struct profile *profile)
{
    json_open(out, "libs", '[');
    TABLE_FOREACH (const struct library, library, &profile->libraries) {
        json_open(out, NULL, '{');
        json_text(out, "arch", profile_text(profile, library->arch));
        json_text(out, "name", export_name(profile, library->name));
        json_text(out, "debugName", export_name(profile, library->name));
        json_text(out, "path", profile_text(profile, library->path));
        json_text(out, "debugPath", profile_text(profile, library->path));
        write_breakpad_id(out, profile_text(profile, library->build_id));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_resources(struct document *document)
{
    struct sink *out = document->out;
    const struct library *rows = profile_libraries(document->profile) + 1;
    size_t count = document->profile->libraries.count - 1;
    json_open(out, "resourceTable", '{');
    JSON_COLUMN(out, "lib", count, json_int(out, NULL, (int64_t)i));
    JSON_COLUMN(out, "name", count, json_int(out, NULL, document_text(document, rows[i].name)));
    json_repeat(out, "host", count, "null");
    json_repeat(out, "type", count, "1");
    json_close_table(out, count);
}

/* Returns each file's index plus one, by text id. */
static uint32_t *write_sources(struct document *document)
{
    struct sink *out = document->out;
    const struct profile *profile = document->profile;
    uint32_t *source_of = g_new0(uint32_t, profile->strings.entries.count);
    g_autofree struct source *rows = g_new0(struct source, profile->functions.count);
    size_t count = 0;
    TABLE_FOREACH (const struct function, function, &profile->functions) {
        if (function->file != NONE && !source_of[function->file]) {
            rows[count].file = function->file;
            source_of[function->file] = ++count;
        }
    }
    TABLE_FOREACH (const struct source, source, &profile->sources) {
        if (source_of[source->file])
            rows[source_of[source->file] - 1].content = source->content;
    }
    json_open(out, "sources", '{');
    JSON_COLUMN(out, "filename", count, json_int(out, NULL, document_text(document, rows[i].file)));
    JSON_COLUMN(
        out, "content", count,
        json_text(out, NULL, rows[i].content ? profile_text(profile, rows[i].content) : NULL));
    json_repeat(out, "id", count, "null");
    json_repeat(out, "sourceMapURL", count, "null");
    json_repeat(out, "startLine", count, "1");
    json_repeat(out, "startColumn", count, "1");
    json_close_table(out, count);
    json_literal(out, "sourceLocationTable",
                 "{\"source\":[],\"line\":[],\"column\":[],\"length\":0}");
    return source_of;
}

static void write_functions(struct document *document)
{
    struct sink *out = document->out;
    g_autofree uint32_t *source_of = write_sources(document);
    const struct function *rows = profile_functions(document->profile);
    size_t count = document->profile->functions.count;
    json_open(out, "funcTable", '{');
    JSON_COLUMN(out, "name", count, json_int(out, NULL, document_text(document, rows[i].name)));
    JSON_COLUMN(out, "isJS", count, json_bool(out, NULL, rows[i].kind == FUNCTION_SCRIPT));
    JSON_COLUMN(out, "relevantForJS", count, json_bool(out, NULL, rows[i].kind == FUNCTION_LABEL));
    JSON_COLUMN(out, "resource", count, json_int(out, NULL, (int64_t)rows[i].library - 1));
    JSON_COLUMN(out, "source", count,
                json_int_if(out, NULL, rows[i].file, source_of[rows[i].file] - 1));
    JSON_COLUMN(out, "lineNumber", count, json_int_if(out, NULL, rows[i].line, rows[i].line));
    json_repeat(out, "columnNumber", count, "null");
    json_repeat(out, "originalLocation", count, "null");
    json_close_table(out, count);
}

/* Returns each symbol's index plus one, or 0 for one that the viewer cannot hold. */
static uint32_t *write_symbols(struct document *document)
{
    struct sink *out = document->out;
    const struct profile *profile = document->profile;
    uint32_t *index_of = g_new0(uint32_t, profile->symbols.count);
    g_autofree struct symbol *rows = g_new(struct symbol, profile->symbols.count);
    size_t count = 0;
    for (uint32_t id = 1; id < profile->symbols.count; id++) {
        rows[count] = profile_symbols(profile)[id];
        if (rows[count].library != NONE && rows[count].address <= INT32_MAX)
            index_of[id] = ++count;
    }
    json_open(out, "nativeSymbols", '{');
    JSON_COLUMN(out, "libIndex", count, json_int(out, NULL, rows[i].library - 1));
    JSON_COLUMN(out, "address", count, json_int(out, NULL, rows[i].address));
    JSON_COLUMN(out, "name", count, json_int(out, NULL, document_text(document, rows[i].name)));
    JSON_COLUMN(out, "functionSize", count, json_int_if(out, NULL, rows[i].size, rows[i].size));
    json_close_table(out, count);
    return index_of;
}

static void write_texts(const struct document *document)
{
    struct sink *out = document->out;
    json_open(out, "stringArray", '[');
    for (guint i = 0; i < document->texts->len; i++)
        json_text(out, NULL, document->texts->pdata[i]);
    TABLE_FOREACH (const uint64_t, flow, &document->flows) {
        char hex[sizeof "0123456789abcdef"];
        snprintf(hex, sizeof hex, "%016" PRIx64, *flow);
        json_text(out, NULL, hex);
    }
    json_close(out, ']');
}

void firefox_write_code(struct document *document)
{
    write_libraries(document->out, document->profile);
    json_open(document->out, "shared", '{');
    write_resources(document);
    write_functions(document);
    g_autofree uint32_t *symbol_indexes = write_symbols(document);
    firefox_write_stacks(document, symbol_indexes);
    write_texts(document);
    json_close(document->out, '}');
}

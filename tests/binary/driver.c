/*
 * One reader, driven by a line of JSON for each call and answering with another.
 * Usage: driver TIMEOUT_MS LINES [DEBUG_DIR...]
 */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>

#include "base/clock.h"
#include "binary/binary.h"

static const char *text_of(json_t *call, const char *key)
{
    return json_string_value(json_object_get(call, key));
}

static struct binary *open_binary(json_t *call)
{
    const char *path = text_of(call, "path");
    if (strcmp(path, "[vdso]") == 0)
        return binary_new_vdso();
    const char *root = text_of(call, "root");
    g_autofree char *whole = g_build_filename(root, path, NULL);
    return binary_new(open(whole, O_PATH), open(root, O_PATH), path);
}

static json_t *place_json(struct unwind_place place)
{
    return json_pack("[iiii]", place.base, place.offset, place.load, place.addend);
}

static json_t *find_rules(struct binary_reader *reader, GPtrArray *binaries, json_t *pairs)
{
    size_t count = json_array_size(pairs);
    g_autofree struct rule_query *queries = g_new0(struct rule_query, count);
    for (size_t i = 0; i < count; i++) {
        json_int_t file = 0, offset = 0;
        json_unpack(json_array_get(pairs, i), "[II]", &file, &offset);
        queries[i] = (struct rule_query){binaries->pdata[file], offset};
    }
    binary_find_rules(reader, queries, count);
    json_t *rules = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct rule_query *query = &queries[i];
        json_array_append_new(
            rules, json_pack("[IIioooob]", (json_int_t)query->start, (json_int_t)query->end,
                             (int)query->rule.kind, place_json(query->rule.cfa),
                             place_json(query->rule.pc), place_json(query->rule.fp),
                             place_json(query->rule.extra), query->provisional));
    }
    return rules;
}

static json_t *name_json(const struct address_name *name)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < name->frame_count; i++) {
        const struct source_frame *frame = &name->frames[i];
        json_array_append_new(frames, json_pack("[ss?ii]", frame->function, frame->file,
                                                frame->line, frame->function_line));
    }
    return json_pack("[iiibo]", name->address, name->symbol_address, name->symbol_size, name->named,
                     frames);
}

static json_t *find_names(struct binary_reader *reader, struct binary *binary, json_t *list)
{
    size_t count = json_array_size(list);
    g_autofree uint32_t *offsets = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        offsets[i] = json_integer_value(json_array_get(list, i));
    AUTO(binary_names) found = binary_find_names(reader, binary, offsets, count);
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, name_json(&found->names[i]));
    return json_pack("[s?s?s?o]", found->build_id, found->arch, found->problem, names);
}

static json_t *perform(struct binary_reader *reader, GPtrArray *binaries, json_t *call)
{
    const char *verb = text_of(call, "verb");
    if (strcmp(verb, "open") == 0) {
        g_ptr_array_add(binaries, open_binary(call));
        return json_integer(binaries->len - 1);
    }
    if (strcmp(verb, "rules") == 0)
        return find_rules(reader, binaries, json_object_get(call, "queries"));
    if (strcmp(verb, "cost") == 0) {
        struct binary_reader_cost cost = binary_reader_cost(reader);
        return json_pack("[II]", (json_int_t)cost.cpu, (json_int_t)cost.peak_memory);
    }
    struct binary *binary = binaries->pdata[json_integer_value(json_object_get(call, "file"))];
    if (strcmp(verb, "names") == 0)
        return find_names(reader, binary, json_object_get(call, "offsets"));
    binary_reader_forget(reader, binary);
    return json_null();
}

int main(int argc, char **argv)
{
    binary_reader_serve_if_child(argc, argv);
    AUTO(binary_reader)
    reader = binary_reader_new(&(struct binary_reader_options){
        .timeout = strtol(argv[1], NULL, 10) * MILLISECOND,
        .lines = argv[2][0] == '1',
        .debug_dirs = (const char *const *)argv + 3,
    });
    g_autoptr(GPtrArray) binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref);
    for (json_t *call; (call = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(call)) {
        json_t *result = perform(reader, binaries, call);
        json_dumpf(result, stdout, JSON_ENCODE_ANY);
        json_decref(result);
        puts("");
        fflush(stdout);
    }
    return 0;
}

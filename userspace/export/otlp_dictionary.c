#include "export/otlp_dictionary.h"

#include "export/protobuf.h"

#define APPEND(out, field, item)                                                                   \
    PROTOBUF_APPEND_ITEM(out, Otlp__Dictionary, OTLP__DICTIONARY__INIT, field, item)

struct attribute {
    uint32_t key;
    uint32_t text;
    int64_t number;
};

struct link {
    uint8_t trace[16];
    uint8_t span[8];
};

static const char *const frame_types[FUNCTION_KINDS] = {
    [FUNCTION_NATIVE] = "native",
    [FUNCTION_KERNEL] = "kernel",
};

struct otlp_dictionary *otlp_dictionary_new(const struct profile *profile)
{
    struct otlp_dictionary *dictionary = g_new0(struct otlp_dictionary, 1);
    dictionary->code = dictionary_new(profile);
    table_init(&dictionary->attributes, sizeof(struct attribute), KEY_WHOLE(attribute));
    table_init(&dictionary->links, sizeof(struct link), KEY_WHOLE(link));
    table_init(&dictionary->stacks, sizeof(uint32_t), sizeof(uint32_t));
    return dictionary;
}

void otlp_dictionary_free(struct otlp_dictionary *dictionary)
{
    dictionary_free(dictionary->code);
    table_clear(&dictionary->attributes);
    table_clear(&dictionary->links);
    table_clear(&dictionary->stacks);
    g_free(dictionary);
}

Otlp__AnyValue otlp_value(const char *text, int64_t number)
{
    Otlp__AnyValue value = OTLP__ANY_VALUE__INIT;
    value.value_case = text ? OTLP__ANY_VALUE__VALUE_TEXT : OTLP__ANY_VALUE__VALUE_NUMBER;
    if (text)
        value.text = (char *)text;
    else
        value.number = number;
    return value;
}

uint32_t otlp_dictionary_attribute(struct otlp_dictionary *dictionary, struct export_label label)
{
    struct attribute row = {dictionary_text(dictionary->code, label.key),
                            dictionary_text(dictionary->code, label.text ?: ""), label.number};
    return table_intern(&dictionary->attributes, &row);
}

/* Some tracers leave out leading zeros. An id of only zeros is no id. */
static bool parse_id(const char *hex, uint8_t *id, size_t size)
{
    size_t length = hex ? strlen(hex) : 0;
    if (!length || length > 2 * size || strspn(hex, "0") == length)
        return false;
    for (size_t place = 0; place < length; place++) {
        int digit = g_ascii_xdigit_value(hex[length - 1 - place]);
        if (digit < 0)
            return false;
        id[size - 1 - place / 2] |= digit << (place % 2 * 4);
    }
    return true;
}

uint32_t otlp_dictionary_link(struct otlp_dictionary *dictionary, const char *trace,
                              const char *span)
{
    struct link link = {0};
    bool is_valid = parse_id(trace, link.trace, sizeof link.trace) &&
                    parse_id(span, link.span, sizeof link.span);
    return is_valid ? table_intern(&dictionary->links, &link) : NONE;
}

uint32_t otlp_dictionary_stack(struct otlp_dictionary *dictionary, uint32_t stack)
{
    return table_intern(&dictionary->stacks, &stack);
}

static const char *text_of(const struct otlp_dictionary *dictionary, uint32_t text)
{
    return strings_entry(&dictionary->code->strings, text)->text;
}

/* Each table begins with an empty entry, so that index 0 means none. */

static void append_stacks(GByteArray *out, struct otlp_dictionary *dictionary)
{
    Otlp__Stack stack = OTLP__STACK__INIT;
    APPEND(out, stack, &stack);
    TABLE_FOREACH (const uint32_t, id, &dictionary->stacks) {
        const GArray *locations = dictionary_locations(dictionary->code, *id);
        stack.location = &g_array_index(locations, uint32_t, 0);
        stack.n_location = locations->len;
        APPEND(out, stack, &stack);
    }
}

static void append_mappings(GByteArray *out, struct otlp_dictionary *dictionary)
{
    uint32_t build_id = NONE;
    Otlp__Mapping mapping = OTLP__MAPPING__INIT;
    APPEND(out, mapping, &mapping);
    mapping.attribute = &build_id;
    TABLE_FOREACH (const struct dictionary_mapping, row, &dictionary->code->mappings) {
        struct export_label label = {"process.executable.build_id.gnu",
                                     text_of(dictionary, row->build_id)};
        mapping.n_attribute = row->build_id != NONE;
        build_id = mapping.n_attribute ? otlp_dictionary_attribute(dictionary, label) : NONE;
        mapping.memory_limit = (uint64_t)row->last_address + 1;
        mapping.filename = row->path;
        APPEND(out, mapping, &mapping);
    }
}

static void append_locations(GByteArray *out, struct otlp_dictionary *dictionary)
{
    uint32_t types[FUNCTION_KINDS] = {NONE};
    struct dictionary_line lines[LOCATION_LINES_MAX];
    Otlp__Line packed[LOCATION_LINES_MAX];
    Otlp__Line *pointers[LOCATION_LINES_MAX];
    Otlp__Location location = OTLP__LOCATION__INIT;
    APPEND(out, location, &location);
    location.line = pointers;
    TABLE_FOREACH (const struct dictionary_location, row, &dictionary->code->locations) {
        struct export_label type = {"profile.frame.type", frame_types[row->kind]};
        if (type.text && types[row->kind] == NONE)
            types[row->kind] = otlp_dictionary_attribute(dictionary, type);
        location.attribute = &types[row->kind];
        location.n_attribute = type.text != NULL;
        location.mapping = row->mapping;
        location.address = row->address;
        location.n_line = dictionary_lines(dictionary->code, row, lines);
        for (size_t i = 0; i < location.n_line; i++) {
            otlp__line__init(pointers[i] = &packed[i]);
            packed[i].function = lines[i].function;
            packed[i].line = lines[i].line;
        }
        APPEND(out, location, &location);
    }
}

static void append_functions(GByteArray *out, const struct otlp_dictionary *dictionary)
{
    Otlp__Function function = OTLP__FUNCTION__INIT;
    APPEND(out, function, &function);
    TABLE_FOREACH (const struct dictionary_function, row, &dictionary->code->functions) {
        function.name = row->name;
        function.filename = row->file;
        function.start_line = row->line;
        APPEND(out, function, &function);
    }
}

static void append_links(GByteArray *out, const struct otlp_dictionary *dictionary)
{
    for (uint32_t id = 0; id < dictionary->links.count; id++) {
        struct link *row = table_row(&dictionary->links, id);
        Otlp__Link link = OTLP__LINK__INIT;
        link.trace_id = (ProtobufCBinaryData){sizeof row->trace, row->trace};
        link.span_id = (ProtobufCBinaryData){sizeof row->span, row->span};
        APPEND(out, link, &link);
    }
}

static void append_attributes(GByteArray *out, const struct otlp_dictionary *dictionary)
{
    Otlp__Attribute attribute = OTLP__ATTRIBUTE__INIT;
    APPEND(out, attribute, &attribute);
    TABLE_FOREACH (const struct attribute, row, &dictionary->attributes) {
        Otlp__AnyValue value =
            otlp_value(row->text != NONE ? text_of(dictionary, row->text) : NULL, row->number);
        attribute.key = row->key;
        attribute.value = &value;
        APPEND(out, attribute, &attribute);
    }
}

void otlp_dictionary_append(GByteArray *out, struct otlp_dictionary *dictionary)
{
    /* Each adds to those after it. */
    append_stacks(out, dictionary);
    append_mappings(out, dictionary);
    append_locations(out, dictionary);
    append_functions(out, dictionary);
    append_links(out, dictionary);
    append_attributes(out, dictionary);
    for (uint32_t id = 0; id < dictionary->code->strings.entries.count; id++)
        APPEND(out, string, (char *)text_of(dictionary, id));
}

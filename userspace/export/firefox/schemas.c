#include "export/firefox/schemas.h"

#include <math.h>

static const char *const format_names[FIELD_FORMATS] = {
    /* The viewer can scrub the first three from a profile that is shared. */
    [FIELD_STRING] = "sanitized-string",
    [FIELD_URL] = "url",
    [FIELD_PATH] = "file-path",
    [FIELD_NAME] = "unique-string",
    [FIELD_INTEGER] = "integer",
    [FIELD_REAL] = "decimal",
    [FIELD_BYTES] = "bytes",
    [FIELD_DURATION] = "duration",
    [FIELD_TIME] = "time",
    [FIELD_FLOW] = "flow-id",
    [FIELD_FLOW_END] = "terminating-flow-id",
};

/* Keys stand in label templates, and the viewer gives some of them a meaning of its own. */
static bool is_usable_key(const char *key, const struct schema_field *others, uint32_t count)
{
    static const char *const reserved[] = {"type", "cause", "innerWindowID", "constructor", NULL};
    for (uint32_t i = 0; i < count; i++) {
        if (g_str_equal(key, others[i].key))
            return false;
    }
    return g_ascii_isalpha(*key) &&
           !key[strspn(key, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")] &&
           !g_strv_contains(reserved, key);
}

static void clear_schema(void *element)
{
    struct marker_schema *schema = element;
    for (uint32_t i = 0; i < schema->field_count; i++)
        g_free(schema->fields[i].key);
    g_free(schema->fields);
    g_free(schema->name);
}

GArray *schemas_new(const struct profile *profile)
{
    GArray *schemas = g_array_new(FALSE, FALSE, sizeof(struct marker_schema));
    g_array_set_clear_func(schemas, clear_schema);
    for (uint32_t id = 0; id < profile->marker_types.count; id++) {
        const struct marker_type *type = &profile_marker_types(profile)[id];
        uint32_t count = profile_count_fields(profile, id);
        /* The number keeps it apart from namesakes, and from types built into the viewer. */
        struct marker_schema schema = {
            g_strdup_printf("%s#%u", export_name(profile, type->name), id),
            g_new0(struct schema_field, count), count};
        for (uint32_t link = type->fields, i = count; i > 0; i--) {
            const struct field *field = &profile_fields(profile)[link];
            const char *key = profile_text(profile, field->key);
            bool usable = is_usable_key(key, schema.fields + i, count - i);
            schema.fields[i - 1] = (struct schema_field){
                usable ? g_strdup(key) : g_strdup_printf("_%u", i), field->key, field->format};
            link = field->previous;
        }
        g_array_append_val(schemas, schema);
    }
    return schemas;
}

static void write_display(struct sink *out, uint32_t places)
{
    json_open(out, "display", '[');
    json_text(out, NULL, "marker-chart");
    json_text(out, NULL, "marker-table");
    if (places & MARKER_IN_OVERVIEW)
        json_text(out, NULL, "timeline-overview");
    if (places & MARKER_IN_FILE_IO)
        json_text(out, NULL, "timeline-fileio");
    if (places & MARKER_IN_MEMORY)
        json_text(out, NULL, "timeline-memory");
    json_close(out, ']');
}

static void write_schema(struct sink *out, const struct profile *profile,
                         const struct marker_schema *schema, uint32_t places)
{
    g_autoptr(GString) label = g_string_new(NULL);
    json_open(out, NULL, '{');
    json_text(out, "name", schema->name);
    write_display(out, places);
    json_open(out, "fields", '[');
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const struct schema_field *field = &schema->fields[i];
        json_open(out, NULL, '{');
        json_text(out, "key", field->key);
        json_text(out, "label", profile_text(profile, field->label));
        json_text(out, "format", format_names[field->format]);
        json_close(out, '}');
        g_string_append(label, i ? ", " : "");
        if (field->format > FIELD_NAME && field->key[0] != '_')
            g_string_append_printf(label, "%s ", field->key);
        g_string_append_printf(label, "{marker.data.%s}", field->key);
    }
    json_close(out, ']');
    if (label->len) {
        json_text(out, "tableLabel", label->str);
        json_text(out, "chartLabel", label->str);
    }
    json_close(out, '}');
}

void schemas_write(const struct document *document)
{
    const struct profile *profile = document->profile;
    struct marker_schema note = {NOTE_SCHEMA,
                                 &(struct schema_field){.key = "text", .format = FIELD_STRING}, 1};
    json_open(document->out, "markerSchema", '[');
    write_schema(document->out, profile, &note, 0);
    for (uint32_t id = 0; id < profile->marker_types.count; id++) {
        write_schema(document->out, profile,
                     &g_array_index(document->schemas, struct marker_schema, id),
                     profile_marker_types(profile)[id].places);
    }
    json_close(document->out, ']');
}

static const struct marker_schema *schema_of(const struct document *document,
                                             const struct marker *marker)
{
    return &g_array_index(document->schemas, struct marker_schema, marker->marker_type);
}

static uint32_t flow_index(struct document *document, int64_t flow)
{
    return document->texts->len + table_intern(&document->flows, &flow) - 1;
}

void schemas_prepare_payload(struct document *document, const struct marker *marker)
{
    const struct marker_schema *schema = schema_of(document, marker);
    const struct value *values = profile_values(document->profile) + marker->values;
    for (uint32_t i = 0; i < schema->field_count; i++) {
        if (schema->fields[i].format == FIELD_NAME)
            document_text(document, values[i].text);
        else if (schema->fields[i].format >= FIELD_FLOW)
            flow_index(document, values[i].number);
    }
}

/* What the format cannot hold, such as NaN, is left out. */
static void write_value(struct document *document, const struct schema_field *field,
                        const struct value *value)
{
    struct sink *out = document->out;
    double real = 0;
    switch (field->format) {
    case FIELD_STRING:
    case FIELD_URL:
    case FIELD_PATH:
        json_text(out, field->key, profile_text(document->profile, value->text));
        break;
    case FIELD_NAME:
        if (value->text != NONE)
            json_int(out, field->key, document_text(document, value->text));
        break;
    case FIELD_REAL:
        memcpy(&real, &value->number, sizeof real);
        if (isfinite(real))
            json_double(out, field->key, real);
        break;
    case FIELD_DURATION:
        json_milliseconds(out, field->key, value->number);
        break;
    case FIELD_TIME:
        if (value->number)
            document_time(document, field->key, value->number);
        break;
    case FIELD_FLOW:
    case FIELD_FLOW_END:
        json_int(out, field->key, flow_index(document, value->number));
        break;
    default:
        json_int(out, field->key, value->number);
    }
}

void schemas_write_payload(struct document *document, const struct marker *marker)
{
    struct sink *out = document->out;
    const struct marker_schema *schema = schema_of(document, marker);
    json_open(out, NULL, '{');
    json_text(out, "type", schema->name);
    for (uint32_t i = 0; i < schema->field_count; i++)
        write_value(document, &schema->fields[i],
                    &profile_values(document->profile)[marker->values + i]);
    if (marker->stack != NONE) {
        json_open(out, "cause", '{');
        document_time(document, "time",
                      marker->phase == MARKER_CLOSE ? marker->end : marker->start);
        json_int(out, "stack", marker->stack);
        json_close(out, '}');
    }
    json_close(out, '}');
}

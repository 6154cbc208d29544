/* pprof: one profile, in which each sample has the labels of its thread and process. */
#include "export/dictionary.h"
#include "export/format.h"
#include "export/pprof.pb-c.h"
#include "export/protobuf.h"
#include "export/sample_sets.h"

#define APPEND(out, field, item)                                                                   \
    PROTOBUF_APPEND_ITEM(out, Pprof__Profile, PPROF__PROFILE__INIT, field, item)

static Pprof__ValueType value_type(struct dictionary *dictionary, const char *type,
                                   const char *unit)
{
    Pprof__ValueType value = PPROF__VALUE_TYPE__INIT;
    value.type = dictionary_text(dictionary, type);
    value.unit = dictionary_text(dictionary, unit);
    return value;
}

static void append_header(GByteArray *out, struct dictionary *dictionary,
                          const struct sample_set *set)
{
    const struct profile *profile = dictionary->profile;
    const struct measure_names *names = &measure_names[set->measure];
    if (set->measure == MEASURE_CPU) {
        Pprof__ValueType count = value_type(dictionary, "samples", "count");
        APPEND(out, sample_type, &count);
    }
    Pprof__ValueType amount = value_type(dictionary, names->type, names->unit);
    APPEND(out, sample_type, &amount);
    Pprof__ValueType period = value_type(dictionary, names->period_type, names->unit);
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.time_nanos = set->start;
    header.duration_nanos = profile->end - profile->start;
    header.period_type = &period;
    header.period = measure_period(profile, set->measure);
    header.default_sample_type = amount.type;
    protobuf_append(out, &header.base);
}

/* Where the labels of a thread's samples with one set of tags lie, packed. */
struct packed_labels {
    uint32_t thread;
    uint32_t tags;
    /* key ends */
    uint32_t start;
    uint32_t end;
};

static void append_labels(GByteArray *out, struct dictionary *dictionary,
                          const struct sample_set *set, const struct weighted_stack *row)
{
    struct export_labels labels;
    labels.count = 0;
    export_labels_add_sample(&labels, dictionary->profile, row);
    for (size_t i = 0; i < set->labels->count; i++)
        export_labels_add(&labels, set->labels->items[i]);
    for (size_t i = 0; i < labels.count; i++) {
        Pprof__Label label = PPROF__LABEL__INIT;
        label.key = dictionary_text(dictionary, labels.items[i].key);
        label.str = dictionary_text(dictionary, labels.items[i].text ?: "");
        label.num = labels.items[i].number;
        PROTOBUF_APPEND_ITEM(out, Pprof__Sample, PPROF__SAMPLE__INIT, label, &label);
    }
}

static void pack_unlabelled(GByteArray *out, struct dictionary *dictionary, enum measure measure,
                            const struct weighted_stack *row)
{
    const GArray *locations = dictionary_locations(dictionary, row->stack);
    int64_t values[] = {row->count, row->amount};
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.location_id = &g_array_index(locations, uint32_t, 0);
    sample.n_location_id = locations->len;
    sample.value = measure == MEASURE_CPU ? values : values + 1;
    sample.n_value = measure == MEASURE_CPU ? 2 : 1;
    g_byte_array_set_size(out, 0);
    protobuf_append(out, &sample.base);
}

static void append_samples(GByteArray *out, struct dictionary *dictionary,
                           const struct sample_set *set)
{
    g_autoptr(GByteArray) all_labels = g_byte_array_new();
    g_autoptr(GByteArray) sample = g_byte_array_new();
    struct table known;
    table_init(&known, sizeof(struct packed_labels), KEY_BEFORE(packed_labels, start));
    for (const struct weighted_stack *row = set->rows; row < set->rows + set->count; row++) {
        uint32_t count = known.count;
        struct packed_labels *labels = table_intern_row(
            &known, &(struct packed_labels){row->thread, row->tags, all_labels->len});
        if (known.count > count) {
            append_labels(all_labels, dictionary, set, row);
            labels->end = all_labels->len;
        }
        pack_unlabelled(sample, dictionary, set->measure, row);
        if (labels->end > labels->start)
            g_byte_array_append(sample, all_labels->data + labels->start,
                                labels->end - labels->start);
        APPEND(out, sample, protobuf_bytes(sample));
    }
    table_clear(&known);
}

static void append_mappings(GByteArray *out, const struct dictionary *dictionary)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    /* Whatever could be named has been, so no reader should look for the binaries. */
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    TABLE_FOREACH (const struct dictionary_mapping, row, &dictionary->mappings) {
        mapping.id++;
        mapping.memory_limit = (uint64_t)row->last_address + 1;
        mapping.filename = row->path;
        mapping.build_id = row->build_id;
        APPEND(out, mapping, &mapping);
    }
}

static void append_locations(GByteArray *out, const struct dictionary *dictionary)
{
    struct dictionary_line lines[LOCATION_LINES_MAX];
    Pprof__Line packed[LOCATION_LINES_MAX];
    Pprof__Line *pointers[LOCATION_LINES_MAX];
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.line = pointers;
    TABLE_FOREACH (const struct dictionary_location, row, &dictionary->locations) {
        location.id++;
        location.mapping_id = row->mapping;
        location.address = row->address;
        location.n_line = dictionary_lines(dictionary, row, lines);
        for (size_t i = 0; i < location.n_line; i++) {
            pprof__line__init(pointers[i] = &packed[i]);
            packed[i].function_id = lines[i].function;
            packed[i].line = lines[i].line;
        }
        APPEND(out, location, &location);
    }
}

static void append_functions(GByteArray *out, const struct dictionary *dictionary)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    TABLE_FOREACH (const struct dictionary_function, row, &dictionary->functions) {
        function.id++;
        function.name = row->name;
        function.filename = row->file;
        function.start_line = row->line;
        APPEND(out, function, &function);
    }
}

void pprof_encode(GByteArray *out, const struct profile *profile, const struct sample_set *sets,
                  size_t count)
{
    AUTO(dictionary) dictionary = dictionary_new(profile);
    append_header(out, dictionary, sets);
    for (size_t i = 0; i < count; i++)
        append_samples(out, dictionary, &sets[i]);
    append_mappings(out, dictionary);
    append_locations(out, dictionary);
    append_functions(out, dictionary);
    for (uint32_t id = 0; id < dictionary->strings.entries.count; id++)
        APPEND(out, string_table, (char *)strings_entry(&dictionary->strings, id)->text);
}

void pprof_write(struct sink *out, const struct profile *profile,
                 const struct export_options *options)
{
    sample_sets_write(out, profile, options->measure, pprof_encode);
}

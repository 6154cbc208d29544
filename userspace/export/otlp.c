/* OTLP profiles: the body of an export request, with one resource for each set of samples. */
#include "base/version.h"
#include "export/format.h"
#include "export/otlp_dictionary.h"
#include "export/protobuf.h"

#define POD_LABEL_PREFIX "label_"

/* OpenTelemetry's names for our labels. Others keep theirs. */
static const struct {
    const char *ours;
    const char *theirs;
    const char *in_pod;
} conventions[] = {
    {LABEL_SERVICE, "service.name"},
    {LABEL_HOST, "host.name"},
    {LABEL_PROCESS, "process.executable.name"},
    {LABEL_PID, "process.pid"},
    {LABEL_THREAD, "thread.name"},
    {LABEL_TID, "thread.id"},
    {"node", "k8s.node.name"},
    {"namespace", "namespace", "k8s.namespace.name"},
    {"pod", "k8s.pod.name"},
    {"container", "container.name", "k8s.container.name"},
    {"container_id", "container.id"},
    {"image", "container.image.name"},
};

static const char *conventional_key(struct dictionary *code, const char *key, bool is_in_pod)
{
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        if (g_str_equal(key, conventions[i].ours))
            return is_in_pod ? conventions[i].in_pod ?: conventions[i].theirs
                             : conventions[i].theirs;
    }
    if (!is_in_pod || !g_str_has_prefix(key, POD_LABEL_PREFIX))
        return key;
    g_autofree char *name = g_strconcat("k8s.pod.label.", key + strlen(POD_LABEL_PREFIX), NULL);
    return strings_entry(&code->strings, dictionary_text(code, name))->text;
}

static void rename_labels(struct export_labels *labels, struct dictionary *code)
{
    bool is_in_pod = export_labels_find(labels, "pod");
    size_t count = labels->count;
    /* Adding them anew keeps the keys unique. */
    labels->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct export_label label = labels->items[i];
        label.key = conventional_key(code, label.key, is_in_pod);
        export_labels_add(labels, label);
    }
}

static void append_resource(GByteArray *out, struct dictionary *code, const struct sample_set *set)
{
    struct export_labels labels = *set->labels;
    rename_labels(&labels, code);
    for (size_t i = 0; i < labels.count; i++) {
        Otlp__AnyValue value = otlp_value(labels.items[i].text, labels.items[i].number);
        Otlp__KeyValue pair = OTLP__KEY_VALUE__INIT;
        pair.key = (char *)labels.items[i].key;
        pair.value = &value;
        PROTOBUF_APPEND_ITEM(out, Otlp__Resource, OTLP__RESOURCE__INIT, attribute, &pair);
    }
}

static void label_sample(Otlp__Sample *sample, struct otlp_dictionary *dictionary,
                         const struct weighted_stack *row)
{
    const struct profile *profile = dictionary->code->profile;
    sample->link =
        otlp_dictionary_link(dictionary, profile_get_tag(profile, row->tags, LABEL_TRACE),
                             profile_get_tag(profile, row->tags, LABEL_SPAN));
    struct export_labels labels;
    labels.count = 0;
    export_labels_add_sample(&labels, profile, row);
    rename_labels(&labels, dictionary->code);
    sample->n_attribute = 0;
    for (size_t i = 0; i < labels.count; i++) {
        const char *key = labels.items[i].key;
        if (sample->link == NONE ||
            !(g_str_equal(key, LABEL_TRACE) || g_str_equal(key, LABEL_SPAN)))
            sample->attribute[sample->n_attribute++] =
                otlp_dictionary_attribute(dictionary, labels.items[i]);
    }
}

static Otlp__ValueType value_type(struct dictionary *code, const char *type, const char *unit)
{
    Otlp__ValueType value = OTLP__VALUE_TYPE__INIT;
    value.type = dictionary_text(code, type);
    value.unit = dictionary_text(code, unit);
    return value;
}

static void append_profile(GByteArray *out, struct otlp_dictionary *dictionary,
                           const struct sample_set *set)
{
    struct dictionary *code = dictionary->code;
    const struct measure_names *names = &measure_names[set->measure];
    /* A profile has one value, and receivers know CPU by a count of samples. */
    bool is_count = set->measure == MEASURE_CPU;
    Otlp__ValueType type = is_count ? value_type(code, "samples", "count")
                                    : value_type(code, names->type, names->unit);
    Otlp__ValueType period = value_type(code, names->period_type, names->unit);
    Otlp__Profile header = OTLP__PROFILE__INIT;
    header.sample_type = &type;
    header.time_unix_nano = set->start;
    header.duration_nano = code->profile->end - code->profile->start;
    header.period_type = &period;
    header.period = measure_period(code->profile, set->measure);
    protobuf_append(out, &header.base);

    uint32_t attributes[LABELS_MAX];
    int64_t value = 0;
    Otlp__Sample sample = OTLP__SAMPLE__INIT;
    sample.attribute = attributes;
    sample.value = &value;
    sample.n_value = 1;
    for (const struct weighted_stack *row = set->rows; row < set->rows + set->count; row++) {
        if (row == set->rows || row->thread != row[-1].thread || row->tags != row[-1].tags)
            label_sample(&sample, dictionary, row);
        sample.stack = otlp_dictionary_stack(dictionary, row->stack);
        value = is_count ? row->count : row->amount;
        PROTOBUF_APPEND_ITEM(out, Otlp__Profile, OTLP__PROFILE__INIT, sample, &sample);
    }
}

static void append_set(GByteArray *out, struct otlp_dictionary *dictionary,
                       const struct sample_set *set)
{
    g_autoptr(GByteArray) resource = g_byte_array_new();
    g_autoptr(GByteArray) profile = g_byte_array_new();
    append_resource(resource, dictionary->code, set);
    append_profile(profile, dictionary, set);
    Otlp__Scope scope = OTLP__SCOPE__INIT;
    scope.name = "cprof";
    scope.version = CPROF_VERSION;
    Otlp__ScopeProfiles scoped = OTLP__SCOPE_PROFILES__INIT;
    scoped.scope = &scope;
    scoped.profile = protobuf_bytes(profile);
    Otlp__ResourceProfiles whole = OTLP__RESOURCE_PROFILES__INIT;
    whole.resource = protobuf_bytes(resource);
    whole.scope_profiles = &scoped;
    PROTOBUF_APPEND_ITEM(out, Otlp__Request, OTLP__REQUEST__INIT, resource_profiles, &whole);
}

void otlp_encode(GByteArray *out, const struct profile *profile, const struct sample_set *sets,
                 size_t count)
{
    AUTO(otlp_dictionary) dictionary = otlp_dictionary_new(profile);
    for (size_t i = 0; i < count; i++)
        append_set(out, dictionary, &sets[i]);
    g_autoptr(GByteArray) tables = g_byte_array_new();
    otlp_dictionary_append(tables, dictionary);
    Otlp__Request request = OTLP__REQUEST__INIT;
    request.dictionary = protobuf_bytes(tables);
    protobuf_append(out, &request.base);
}

void otlp_write(struct sink *out, const struct profile *profile,
                const struct export_options *options)
{
    sample_sets_write(out, profile, options->measure, otlp_encode);
}

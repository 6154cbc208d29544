/* `meta`: the host, the time span, what is shown at first, and the Profile Info panel. */
#include "export/firefox/schemas.h"

#define PROCESSED_VERSION 64
#define GECKO_VERSION 34

static const char *const fact_sections[FACT_KINDS] = {"Host", "Configuration"};

static const struct tally_section {
    const char *label;
    const char *format;
} tally_sections[TALLY_KINDS] = {
    [TALLY_STACKS] = {"Stacks", "integer"}, [TALLY_LOSS] = {"Losses", "integer"},
    [TALLY_COST] = {"Cost", "duration"},    [TALLY_MEMORY] = {"Memory", "bytes"},
    [TALLY_ADVICE] = {"Advice", "integer"},
};

static void open_section(struct sink *out, const char *label)
{
    json_open(out, NULL, '{');
    json_text(out, "label", label);
    json_open(out, "entries", '[');
}

static void close_section(struct sink *out)
{
    json_close(out, ']');
    json_close(out, '}');
}

/* `statement` writes the key "value". */
#define WRITE_ENTRY(out, label, format, statement)                                                 \
    do {                                                                                           \
        json_open(out, NULL, '{');                                                                 \
        json_text(out, "label", label);                                                            \
        json_text(out, "format", format);                                                          \
        statement;                                                                                 \
        json_close(out, '}');                                                                      \
    } while (0)

static void write_facts(struct sink *out, const struct profile *profile, enum fact_kind kind)
{
    open_section(out, fact_sections[kind]);
    TABLE_FOREACH (const struct fact, fact, &profile->facts) {
        if (fact->kind == kind)
            WRITE_ENTRY(out, profile_text(profile, fact->name), "string",
                        json_text(out, "value", profile_text(profile, fact->value)));
    }
    close_section(out);
}

static void write_tallies(struct sink *out, const struct profile *profile, enum tally_kind kind)
{
    const struct tally_section *section = &tally_sections[kind];
    int64_t total = profile_get_tally(profile, kind, NULL);
    if (!total && kind != TALLY_LOSS)
        return;
    open_section(out, section->label);
    if (!total)
        WRITE_ENTRY(out, "Of any kind", "integer", json_int(out, "value", 0));
    if (kind == TALLY_STACKS) {
        double share = (double)profile_get_tally(profile, kind, STACKS_WHOLE) / (double)total;
        WRITE_ENTRY(out, "Share of whole stacks", "percentage", json_double(out, "value", share));
    }
    TABLE_FOREACH (const struct tally, tally, &profile->tallies) {
        if (tally->kind == kind)
            WRITE_ENTRY(
                out, profile_text(profile, tally->name), section->format,
                (kind == TALLY_COST ? json_milliseconds : json_int)(out, "value", tally->value));
    }
    close_section(out);
}

static void write_extra(const struct document *document)
{
    struct sink *out = document->out;
    const GString *note = document->thinning->note;
    json_open(out, "extra", '[');
    if (note->len) {
        open_section(out, "Size");
        WRITE_ENTRY(out, "Thinned", "string", json_text(out, "value", note->str));
        close_section(out);
    }
    for (enum tally_kind kind = 0; kind < TALLY_KINDS; kind++)
        write_tallies(out, document->profile, kind);
    for (enum fact_kind kind = 0; kind < FACT_KINDS; kind++)
        write_facts(out, document->profile, kind);
    json_close(out, ']');
}

static void write_host(struct sink *out, const struct profile *profile)
{
    static const struct {
        const char *key;
        const char *fact;
        bool is_number;
    } keys[] = {
        {"oscpu", FACT_KERNEL},
        {"abi", FACT_ARCH},
        {"CPUName", FACT_CPU_NAME},
        {"logicalCPUs", FACT_CPUS, true},
        {"mainMemory", FACT_MEMORY, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = profile_get_fact(profile, FACT_HOST, keys[i].fact);
        if (value && keys[i].is_number)
            json_int(out, keys[i].key, g_ascii_strtoll(value, NULL, 10));
        else if (value)
            json_text(out, keys[i].key, value);
    }
    const char *host = profile_get_fact(profile, FACT_HOST, FACT_HOSTNAME);
    g_autofree char *product = g_strconcat("cprof", host ? " on " : NULL, host, NULL);
    json_text(out, "product", product);
}

static void write_view(const struct document *document)
{
    struct sink *out = document->out;
    json_open(out, "initialVisibleThreads", '[');
    for (uint32_t track = 0; track < document->tracks->count; track++) {
        if (document->tracks->rows[track].is_visible)
            json_int(out, NULL, track);
    }
    json_close(out, ']');
    json_literal(out, "initialSelectedThreads", "[0]");
    json_bool(out, "keepProfileThreadOrder", true);
    bool has_scripts = false;
    TABLE_FOREACH (const struct function, function, &document->profile->functions)
        has_scripts |= function->kind == FUNCTION_SCRIPT || function->kind == FUNCTION_LABEL;
    json_bool(out, "usesOnlyOneStackType", !has_scripts);
}

void firefox_write_meta(struct document *document)
{
    struct sink *out = document->out;
    const struct profile *profile = document->profile;
    int64_t end = MAX(profile->end, profile->start + document->period);
    json_open(out, "meta", '{');
    json_int(out, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_int(out, "version", GECKO_VERSION);
    json_milliseconds(out, "interval", document->period);
    json_milliseconds(out, "startTime", document->origin);
    json_milliseconds(out, "endTime", end);
    json_int(out, "profilingStartTime", 0);
    document_time(document, "profilingEndTime", end);
    json_int(out, "processType", 0);
    json_int(out, "stackwalk", 1);
    /* Otherwise the viewer sends build ids and addresses to Mozilla's servers. */
    json_bool(out, "symbolicated", true);
    json_bool(out, "symbolicationNotSupported", true);
    json_bool(out, "sourceCodeIsNotOnSearchfox", true);
    json_literal(out, "sampleUnits",
                 "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"\u00b5s\"}");
    write_host(out, profile);
    write_view(document);
    categories_write(document->categories, out);
    schemas_write(document);
    write_extra(document);
    json_close(out, '}');
}

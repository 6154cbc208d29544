#include "probe/spec.h"

#include <stdlib.h>

#include "base/text.h"

#define ARGUMENTS_MAX 12
#define TEXTS_MAX 2
#define PROBE_PATTERN "([^()]+?)\\s*(?:\\(([^()]*)\\))?"
#define SPEC_PATTERN                                                                               \
    "^\\s*(?:([^=/:]+?)\\s*=\\s*)?([^:()]+?)\\s*:\\s*" PROBE_PATTERN                               \
    "(?:\\s*\\.\\.\\s*" PROBE_PATTERN ")?\\s*$"
#define ARGUMENT_PATTERN "^(?:([^=]+?)\\s*=\\s*)?(arg(\\d\\d?))(?:\\s*:\\s*(\\w+))?$"

static const struct {
    const char *name;
    struct spec_argument traits;
} types[] = {
    {"int", {.format = FIELD_INTEGER}},
    {"i32", {.format = FIELD_INTEGER, .size = 4, .is_signed = true}},
    {"u32", {.format = FIELD_INTEGER, .size = 4}},
    {"str", {.format = FIELD_STRING}},
    {"path", {.format = FIELD_PATH}},
    {"url", {.format = FIELD_URL}},
    {"bytes", {.format = FIELD_BYTES}},
    {"duration", {.format = FIELD_DURATION}},
    {"flow", {.format = FIELD_FLOW}},
};

#define GROUPS_MAX 7

/* The whole match comes first. Groups that took no part are empty. */
struct groups {
    char *text[GROUPS_MAX];
};

static void groups_clear(struct groups *groups)
{
    for (int i = 0; i < GROUPS_MAX; i++)
        g_free(groups->text[i]);
}

#define auto_groups __attribute__((cleanup(groups_clear))) struct groups

static bool match(const char *pattern, const char *text, struct groups *groups)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    bool matches = g_regex_match(regex, text, 0, &found);
    for (int i = 0; i < GROUPS_MAX; i++)
        groups->text[i] = (matches ? g_match_info_fetch(found, i) : NULL) ?: g_strdup("");
    return matches;
}

static bool parse_argument(struct spec_argument *argument, const char *text, GError **error)
{
    auto_groups parts = {0};
    char **groups = parts.text;
    if (!match(ARGUMENT_PATTERN, text, &parts) || strtoul(groups[3], NULL, 10) >= ARGUMENTS_MAX)
        return fail_usage(error, "'%s' is no argument; write one like sql=arg0:str", text);
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_ascii_strcasecmp(*groups[4] ? groups[4] : "int", types[i].name) == 0) {
            *argument = types[i].traits;
            argument->key = g_strdup(*groups[1] ? groups[1] : groups[2]);
            argument->index = strtoul(groups[3], NULL, 10);
            return true;
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", types[i].name);
    }
    return fail_usage(error, "'%s' is no type; choose one of %s", groups[4], known->str);
}

static bool parse_probe(struct spec_probe *probe, const char *name, const char *list,
                        GError **error)
{
    probe->name = g_strdup(name);
    unsigned texts = 0;
    g_auto(GStrv) items = text_split_list(list);
    for (char **item = items; *item; item++) {
        if (g_ascii_strcasecmp(*item, "stack") == 0) {
            probe->wants_backtrace = true;
            continue;
        }
        if (probe->argument_count == OPERANDS_MAX)
            return fail_usage(error, "a probe gives at most %d arguments", OPERANDS_MAX);
        if (!parse_argument(&probe->arguments[probe->argument_count], *item, error))
            return false;
        texts += probe->arguments[probe->argument_count++].format <= FIELD_NAME;
    }
    return texts <= TEXTS_MAX || fail_usage(error, "a probe gives at most %d texts", TEXTS_MAX);
}

static bool parse_spec(struct spec *spec, const char *text, GError **error)
{
    auto_groups parts = {0};
    char **groups = parts.text;
    if (!match(SPEC_PATTERN, text, &parts))
        return fail_usage(error,
                          "write it like FILE:FUNCTION, or NAME=FILE:START(KEY=arg0:str)..END");
    spec->name = g_strdup(*groups[1] ? groups[1] : groups[3]);
    spec->file = g_strdup(groups[2]);
    g_autofree char *found =
        strchr(spec->file, '/') ? g_strdup(spec->file) : g_find_program_in_path(spec->file);
    spec->resolved_file = found ? realpath(found, NULL) : NULL;
    if (spec->is_label && !*groups[5])
        return fail_usage(error, "a label needs two probes, as in FILE:START..END");
    return parse_probe(&spec->probes[0], groups[3], groups[4], error) &&
           (!*groups[5] || parse_probe(&spec->probes[1], groups[5], groups[6], error));
}

static void spec_clear(void *element)
{
    struct spec *spec = element;
    for (struct spec_probe *probe = spec->probes; probe < spec->probes + 2; probe++) {
        for (unsigned i = 0; i < probe->argument_count; i++)
            g_free(probe->arguments[i].key);
        g_free(probe->name);
    }
    g_free(spec->name);
    g_free(spec->file);
    free(spec->resolved_file);
}

static bool add_specs(GArray *specs, char **texts, bool is_label, GError **error)
{
    for (; texts && *texts; texts++) {
        if (specs->len == SPECS_MAX)
            return fail_usage(error, "--marker and --label can be given at most %d times",
                              SPECS_MAX);
        g_array_append_vals(specs, &(struct spec){.is_label = is_label}, 1);
        if (!parse_spec(&g_array_index(specs, struct spec, specs->len - 1), *texts, error)) {
            g_prefix_error(error, "--%s '%s': ", is_label ? "label" : "marker", *texts);
            return false;
        }
    }
    return true;
}

GArray *specs_parse(char **markers, char **labels, GError **error)
{
    g_autoptr(GArray) specs = g_array_new(FALSE, FALSE, sizeof(struct spec));
    g_array_set_clear_func(specs, spec_clear);
    return add_specs(specs, markers, false, error) && add_specs(specs, labels, true, error)
               ? g_steal_pointer(&specs)
               : NULL;
}

bool spec_matches_file(const struct spec *spec, const char *path)
{
    if (g_strcmp0(spec->resolved_file, path) == 0)
        return true;
    /* "libssl" and "libssl.so" both stand for libssl.so.3. */
    const char *name = strchr(spec->file, '/') ? path : strrchr(path, '/') + 1;
    size_t length = strlen(spec->file);
    return strncmp(name, spec->file, length) == 0 && (!name[length] || name[length] == '.');
}

bool spec_probe_matches(const struct spec_probe *probe, const char *point_name, bool is_static)
{
    if (!is_static)
        return g_str_equal(probe->name, point_name);
    g_autoptr(GString) wanted = g_string_new(probe->name);
    g_string_replace(wanted, "-", "__", 0);
    return g_str_equal(wanted->str, point_name) ||
           g_strcmp0(wanted->str, (strchr(point_name, ':') ?: ":") + 1) == 0;
}

#include "cli/option.h"

#include "base/text.h"
#include "base/units.h"

static const char *const yes_words[] = {"1", "true", "yes", "on", NULL};
static const char *const no_words[] = {"0", "false", "no", "off", NULL};

static bool set_flag(bool *flag, const char *word, GError **error)
{
    *flag = g_strv_contains(yes_words, word);
    return *flag || g_strv_contains(no_words, word) ||
           fail_usage(error, "'%s' is neither true nor false", word);
}

static bool set_choice(int *index, const char *const *choices, const char *word, GError **error)
{
    for (*index = 0; choices[*index]; ++*index) {
        if (g_str_equal(choices[*index], word))
            return true;
    }
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return fail_usage(error, "'%s' is not one of %s", word, all);
}

static bool append_list(char ***list, const char *text, GError **error)
{
    g_auto(GStrv) items = text_split_list(text);
    for (char **item = items; *item; item++)
        text_list_append(list, g_strdup(*item));
    return *items || fail_usage(error, "the list is empty");
}

static bool parse_integer(const char *text, int64_t *number, GError **error)
{
    return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, number, NULL) ||
           fail_usage(error, "'%s' is not a whole number", text);
}

static bool set_number(const struct option *option, int64_t *number, const char *text,
                       GError **error)
{
    static const struct {
        bool (*parse)(const char *text, int64_t *number, GError **error);
        struct units_text (*show)(int64_t number);
    } kinds[] = {
        [OPTION_INTEGER] = {parse_integer, units_count},
        [OPTION_DURATION] = {units_parse_duration, units_duration},
        [OPTION_SIZE] = {units_parse_size, units_size},
        [OPTION_FREQUENCY] = {units_parse_frequency, units_count},
    };
    g_assert(kinds[option->kind].parse);
    if (!kinds[option->kind].parse(text, number, error))
        return false;
    if (option->least && *number < option->least)
        return fail_usage(error, "'%s' is too little; the least is %s", text,
                          kinds[option->kind].show(option->least).text);
    if (option->most && *number > option->most)
        return fail_usage(error, "'%s' is too much; the most is %s", text,
                          kinds[option->kind].show(option->most).text);
    return *number >= 0 || fail_usage(error, "'%s' is negative", text);
}

static bool set_percent(double *percent, const char *text, GError **error)
{
    char *end = NULL;
    *percent = g_ascii_strtod(text, &end);
    bool has_digits = end != text;
    end += strspn(end, " ");
    return (has_digits && *percent >= 0 && *percent < 1e6 && (!*end || g_str_equal(end, "%"))) ||
           fail_usage(error, "'%s' is not a percentage; write it like 1.5%%", text);
}

bool option_set(const struct option *option, void *group_settings, const char *text, GError **error)
{
    void *field = (char *)group_settings + option->offset;
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_autofree char *word = g_ascii_strdown(trimmed, -1);
    if (!*text)
        return fail_usage(error, "the value is empty");
    switch (option->kind) {
    case OPTION_FLAG:
        return set_flag(field, word, error);
    case OPTION_TEXT:
        g_free(*(char **)field);
        *(char **)field = g_strdup(text);
        return true;
    case OPTION_LIST:
        return append_list(
            field, option->splits_at_spaces ? g_strdelimit(trimmed, " \t\n", ',') : trimmed, error);
    case OPTION_REPEATED:
        text_list_append(field, g_strdup(text));
        return true;
    case OPTION_CHOICE:
        return set_choice(field, option->choices, word, error);
    case OPTION_PERCENT:
        return set_percent(field, trimmed, error);
    default:
        return set_number(option, field, trimmed, error);
    }
}

void option_clear(const struct option *option, void *group_settings)
{
    void *field = (char *)group_settings + option->offset;
    if (option->kind == OPTION_TEXT)
        g_clear_pointer((char **)field, g_free);
    else if (option->kind == OPTION_LIST || option->kind == OPTION_REPEATED)
        g_clear_pointer((char ***)field, g_strfreev);
}

char *option_variable(const struct option *option)
{
    g_autofree char *upper = g_ascii_strup(option->name, -1);
    return g_strconcat("CPROF_", g_strdelimit(upper, "-", '_'), NULL);
}

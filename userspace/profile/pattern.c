#include "profile/pattern.h"

#include <stdbool.h>

#define FLAGS (G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY)

static char *tidy(const char *typed)
{
    return g_strstrip(g_utf8_make_valid(typed, -1));
}

GRegex *pattern_for_name(const char *typed)
{
    g_autofree char *text = tidy(typed);
    g_autofree char *escaped = g_regex_escape_string(text, -1);
    g_autoptr(GString) expression = g_string_new(NULL);
    g_string_printf(expression, "^%s$", escaped);
    g_string_replace(expression, "\\*", ".*", 0);
    return g_regex_new(expression->str, FLAGS, 0, NULL);
}

GRegex *pattern_for_function(const char *typed)
{
    g_autofree char *text = tidy(typed);
    g_autofree char *literal = g_regex_escape_string(text, -1);
    g_autofree char *either = g_strconcat(literal, "|", text, NULL);
    /* "[unknown]" is a name, not a choice of letters; "operator[]" is no expression at all. */
    bool is_note = g_regex_match_simple("^\\[[^]]*\\]$", text, 0, 0);
    GRegex *pattern = is_note ? NULL : g_regex_new(either, FLAGS, 0, NULL);
    return pattern ?: g_regex_new(literal, FLAGS, 0, NULL);
}

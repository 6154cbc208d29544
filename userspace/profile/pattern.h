/* What users type to pick names. Letter case never matters. A text too long to compile gives NULL.
 */
#pragma once

#include <glib.h>

/* Matches a whole name; `*` stands for any text. */
GRegex *pattern_for_name(const char *typed);

/* Matches a function whose name contains the text, or matches it as a regular expression. */
GRegex *pattern_for_function(const char *typed);

static inline gboolean pattern_matches(const GRegex *pattern, const char *name)
{
    return name && g_regex_match(pattern, name, 0, NULL);
}

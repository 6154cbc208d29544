#include "base/text.h"

#include <glib.h>
#include <stdbool.h>

static bool is_printable(gunichar c)
{
    bool turns_or_ends_line = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) ||
                              c == 0x200e || c == 0x200f || c == 0x61c;
    bool is_beyond_xml = c == 0xfffe || c == 0xffff;
    return !g_unichar_iscntrl(c) && !turns_or_ends_line && !is_beyond_xml;
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        g_string_append_unichar(out, is_printable(c) ? c : '?');
    }
    return g_string_free(out, FALSE);
}

char *text_hex(const void *bytes, size_t size)
{
    char *hex = g_malloc0(2 * size + 1);
    for (size_t i = 0; i < 2 * size; i++)
        hex[i] = "0123456789abcdef"[((const guint8 *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return hex;
}

char *text_read_file(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

char **text_split_list(const char *list)
{
    g_auto(GStrv) pieces = g_strsplit(list, ",", -1);
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (char **piece = pieces; *piece; piece++) {
        if (*g_strstrip(*piece))
            g_strv_builder_add(items, *piece);
    }
    return g_strv_builder_end(items);
}

static unsigned edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    g_autofree unsigned *row = g_new(unsigned, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            unsigned replaced = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_consider(struct suggestion *suggestion, const char *known)
{
    size_t length = strlen(suggestion->typed);
    bool is_short_for = length > 1 && g_str_has_prefix(known, suggestion->typed);
    unsigned distance = is_short_for ? 1 : edit_distance(suggestion->typed, known);
    if (distance <= MIN(length / 2, 2) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

void text_list_append(char ***list, char *item)
{
    guint length = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = item;
    (*list)[length + 1] = NULL;
}

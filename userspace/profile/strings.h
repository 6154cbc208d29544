/* Interned text. Every string is valid UTF-8 without NUL, and id 0 is the empty string. */
#pragma once

#include <glib.h>

#include "profile/table.h"

struct strings {
    struct table entries;
    GStringChunk *storage;
    size_t bytes;
};

struct string_entry {
    uint64_t hash[2]; /* 128 bits stand in for the text as the key */
    const char *text;
    size_t length;
};

void strings_init(struct strings *strings);
void strings_clear(struct strings *strings);
/* Takes any bytes: what is not UTF-8 becomes U+FFFD. */
uint32_t strings_intern(struct strings *strings, const char *text, size_t length);

/* The text stays where it is until the strings are cleared. */
static inline const struct string_entry *strings_entry(const struct strings *strings, uint32_t id)
{
    return table_row(&strings->entries, id);
}

#include "profile/strings.h"

#include <xxhash.h>

#define CHUNK_SIZE 16384

void strings_init(struct strings *strings)
{
    *strings = (struct strings){.storage = g_string_chunk_new(CHUNK_SIZE)};
    table_init(&strings->entries, sizeof(struct string_entry), offsetof(struct string_entry, text));
    ((struct string_entry *)table_row(&strings->entries, NONE))->text = "";
}

void strings_clear(struct strings *strings)
{
    table_clear(&strings->entries);
    g_clear_pointer(&strings->storage, g_string_chunk_free);
}

uint32_t strings_intern(struct strings *strings, const char *text, size_t length)
{
    if (!length)
        return NONE;
    XXH128_hash_t hash = XXH3_128bits(text, length);
    struct string_entry entry = {.hash = {hash.low64, hash.high64}, .length = length};
    uint32_t id = table_find(&strings->entries, &entry);
    if (id != NONE)
        return id;
    if (!g_utf8_validate_len(text, length, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
        return strings_intern(strings, valid, strlen(valid));
    }
    entry.text = g_string_chunk_insert_len(strings->storage, text, (gssize)length);
    strings->bytes += length + 1;
    return table_intern(&strings->entries, &entry);
}

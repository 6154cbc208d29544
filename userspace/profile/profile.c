#include "profile/profile.h"

struct profile *profile_new(void)
{
    struct profile *profile = g_new0(struct profile, 1);
    strings_init(&profile->strings);
#define X(name, type, key_size) table_init(&profile->name, sizeof(struct type), key_size);
    PROFILE_TABLES(X)
#undef X
    table_init(&profile->pairs, sizeof(struct marker_pair), KEY_BEFORE(marker_pair, marker));
    return profile;
}

void profile_free(struct profile *profile)
{
    strings_clear(&profile->strings);
#define X(name, type, key_size) table_clear(&profile->name);
    PROFILE_TABLES(X)
#undef X
    table_clear(&profile->pairs);
    g_free(profile);
}

size_t profile_memory(const struct profile *profile)
{
    size_t bytes = profile->strings.bytes + table_memory(&profile->strings.entries);
#define X(name, type, key_size) bytes += table_memory(&profile->name);
    PROFILE_TABLES(X)
#undef X
    return bytes;
}

uint32_t profile_named_frame(struct profile *profile, enum function_kind kind, const char *name)
{
    struct function function = {.name = profile_intern(profile, name), .kind = kind};
    struct frame frame = {.function = table_intern(&profile->functions, &function)};
    return table_intern(&profile->frames, &frame);
}

uint32_t profile_set_tag(struct profile *profile, uint32_t tags, uint32_t key, uint32_t value)
{
    /* Chains are sorted by the text of their keys, an order that survives merging. */
    struct tag last = profile_tags(profile)[tags];
    struct tag link = {.rest = tags, .key = key, .value = value};
    if (tags != NONE && last.key == key) {
        link.rest = last.rest;
    } else if (strcmp(profile_text(profile, last.key), profile_text(profile, key)) > 0) {
        link = last;
        link.rest = profile_set_tag(profile, last.rest, key, value);
    }
    return table_intern(&profile->tags, &link);
}

const char *profile_get_tag(const struct profile *profile, uint32_t tags, const char *key)
{
    for (const struct tag *tag = NULL; tags != NONE; tags = tag->rest) {
        tag = &profile_tags(profile)[tags];
        if (g_str_equal(profile_text(profile, tag->key), key))
            return profile_text(profile, tag->value);
    }
    return NULL;
}

char *profile_describe_tags(const struct profile *profile, uint32_t tags)
{
    GString *text = g_string_new(NULL);
    for (const struct tag *tag = NULL; tags != NONE; tags = tag->rest) {
        tag = &profile_tags(profile)[tags];
        g_string_prepend(text, profile_text(profile, tag->value));
        g_string_prepend_c(text, '=');
        g_string_prepend(text, profile_text(profile, tag->key));
        g_string_prepend(text, tag->rest != NONE ? ", " : "");
    }
    return g_string_free(text, FALSE);
}

uint32_t profile_count_fields(const struct profile *profile, uint32_t marker_type)
{
    uint32_t count = 0;
    for (uint32_t field = profile_marker_types(profile)[marker_type].fields; field != NONE; count++)
        field = profile_fields(profile)[field].previous;
    return count;
}

void profile_add_tally(struct profile *profile, enum tally_kind kind, const char *name,
                       int64_t value)
{
    if (!value)
        return;
    struct tally key = {.kind = kind, .name = profile_intern(profile, name)};
    uint32_t id = table_intern(&profile->tallies, &key);
    struct tally *tally = &profile_tallies(profile)[id];
    tally->value = kind == TALLY_MEMORY ? MAX(tally->value, value) : tally->value + value;
}

int64_t profile_get_tally(const struct profile *profile, enum tally_kind kind, const char *name)
{
    int64_t sum = 0;
    TABLE_FOREACH (const struct tally, tally, &profile->tallies) {
        if (tally->kind == kind && (!name || g_str_equal(profile_text(profile, tally->name), name)))
            sum += tally->value;
    }
    return sum;
}

void profile_set_fact(struct profile *profile, enum fact_kind kind, const char *name,
                      const char *value)
{
    struct fact key = {.kind = kind, .name = profile_intern(profile, name)};
    uint32_t id = table_intern(&profile->facts, &key);
    profile_facts(profile)[id].value = profile_intern(profile, value);
}

const char *profile_get_fact(const struct profile *profile, enum fact_kind kind, const char *name)
{
    TABLE_FOREACH (const struct fact, fact, &profile->facts) {
        if (fact->kind == kind && g_str_equal(profile_text(profile, fact->name), name))
            return profile_text(profile, fact->value);
    }
    return NULL;
}

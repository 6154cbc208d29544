#include "agent/features.h"

#include "base/text.h"

const struct feature_row feature_rows[FEATURE_COUNT] = {
#define X(constant, ...) {__VA_ARGS__},
    FEATURES(X)
#undef X
};

uint32_t features_default(bool focused)
{
    uint32_t features = 0;
    for (int i = 0; i < FEATURE_COUNT; i++) {
        enum feature_default when = feature_rows[i].by_default;
        features |= (uint32_t)(when == ON || (when == ON_WHEN_FOCUSED && focused)) << i;
    }
    return features;
}

static bool find_bits(const char *name, bool focused, uint32_t *bits, GError **error)
{
    struct suggestion suggestion = {name};
    *bits = features_default(focused);
    if (g_ascii_strcasecmp(name, "default") == 0)
        return true;
    suggestion_consider(&suggestion, "default");
    for (int i = 0; i < FEATURE_COUNT; i++) {
        *bits = 1U << i;
        if (g_ascii_strcasecmp(name, feature_rows[i].name) == 0)
            return true;
        suggestion_consider(&suggestion, feature_rows[i].name);
    }
    if (suggestion.best)
        return fail_usage(error, "there is no feature '%s'; did you mean '%s'?", name,
                          suggestion.best);
    return fail_usage(error, "there is no feature '%s'; '--features help' lists them", name);
}

bool features_apply(const char *list, bool focused, uint32_t *features, GError **error)
{
    g_auto(GStrv) items = text_split_list(list);
    uint32_t result = *items && !strchr("+-", **items) ? 0 : *features;
    for (char **item = items; *item; item++) {
        uint32_t bits = 0;
        if (!find_bits(*item + (strchr("+-", **item) != NULL), focused, &bits, error))
            return false;
        result = **item == '-' ? result & ~bits : result | bits;
    }
    *features = result;
    return true;
}

char *features_describe(uint32_t features)
{
    GString *names = g_string_new(NULL);
    for (int i = 0; i < FEATURE_COUNT; i++) {
        if (features_have(features, i))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", feature_rows[i].name);
    }
    return g_string_free(names, FALSE);
}

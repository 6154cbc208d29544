#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

struct unit {
    const char *spellings; /* each between bars; "||" allows a bare number */
    int64_t scale;
};

static const struct unit duration_units[] = {
    {"|ns|", 1},
    {"|us|", MICROSECOND},
    {"|ms|msec|", MILLISECOND},
    {"||s|sec|secs|second|seconds|", SECOND},
    {"|m|min|mins|minute|minutes|", MINUTE},
    {"|h|hr|hrs|hour|hours|", HOUR},
    {"|d|day|days|", DAY},
    {"|w|week|weeks|", 7 * DAY},
    {0},
};

static const struct unit size_units[] = {
    {"||b|byte|bytes|", 1},
    {"|k|kb|ki|kib|", INT64_C(1) << 10},
    {"|m|mb|mi|mib|", INT64_C(1) << 20},
    {"|g|gb|gi|gib|", INT64_C(1) << 30},
    {"|t|tb|ti|tib|", INT64_C(1) << 40},
    {0},
};

static const struct unit frequency_units[] = {{"||hz|", 1}, {"|k|khz|", 1000}, {0}};

/* Leaves room to add a quantity to a Unix time. */
#define QUANTITY_MAX 4e18

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* Reads one number and its unit, and moves `*text` past them. */
static bool parse_term(const char **text, const struct unit *units, double *value, bool *bare)
{
    size_t digits = strspn(*text, "0123456789.");
    g_autofree char *number = g_strndup(*text, digits);
    char *end = NULL;
    *value = g_ascii_strtod(number, &end);
    if (!digits || *end)
        return false;

    const char *at = skip_spaces(*text + digits);
    g_autoptr(GString) spelling = g_string_new("|");
    while (g_ascii_isalpha(*at))
        g_string_append_c(spelling, g_ascii_tolower(*at++));
    g_string_append_c(spelling, '|');
    *bare = spelling->len == 2;
    *text = skip_spaces(at);
    for (const struct unit *unit = units; unit->spellings; unit++) {
        if (strstr(unit->spellings, spelling->str)) {
            *value *= (double)unit->scale;
            return true;
        }
    }
    return false;
}

static bool parse_quantity(const char *text, const struct unit *units, int64_t *quantity)
{
    double total = 0;
    int terms = 0;
    text = skip_spaces(text);
    do {
        double value = 0;
        bool bare = false;
        /* In "1h30" the last number could be minutes or seconds. */
        if (!parse_term(&text, units, &value, &bare) || (bare && (terms || *text)))
            return false;
        total += value;
        terms++;
    } while (*text);
    if (total > QUANTITY_MAX)
        return false;
    *quantity = (int64_t)(total + 0.5);
    return true;
}

bool units_parse_duration(const char *text, int64_t *nanoseconds, GError **error)
{
    return parse_quantity(text, duration_units, nanoseconds) ||
           fail_usage(error, "'%s' is not a duration; write it like 30s, 5m or 1h30m", text);
}

bool units_parse_size(const char *text, int64_t *bytes, GError **error)
{
    return parse_quantity(text, size_units, bytes) ||
           fail_usage(error, "'%s' is not a size; write it like 512M or 1.5GiB", text);
}

bool units_parse_frequency(const char *text, int64_t *hertz, GError **error)
{
    return parse_quantity(text, frequency_units, hertz) ||
           fail_usage(error, "'%s' is not a frequency; write it like 97 or 1kHz", text);
}

struct units_text units_duration(int64_t nanoseconds)
{
    struct units_text out;
    double value = (double)nanoseconds;
    int64_t seconds = (nanoseconds + SECOND / 2) / SECOND;
    if (nanoseconds < MILLISECOND)
        snprintf(out.text, sizeof out.text, "%.4g µs", value / MICROSECOND);
    else if (nanoseconds < SECOND)
        snprintf(out.text, sizeof out.text, "%.4g ms", value / MILLISECOND);
    else if (seconds < 60)
        snprintf(out.text, sizeof out.text, "%.3g s", value / SECOND);
    else if (seconds < 3600)
        snprintf(out.text, sizeof out.text, "%dm%02ds", (int)(seconds / 60), (int)(seconds % 60));
    else if (nanoseconds % DAY)
        snprintf(out.text, sizeof out.text, "%dh%02dm", (int)(seconds / 3600),
                 (int)(seconds / 60 % 60));
    else
        snprintf(out.text, sizeof out.text, "%dd", (int)(nanoseconds / DAY));
    return out;
}

struct units_text units_size(int64_t bytes)
{
    struct units_text out;
    g_autofree char *text = g_format_size_full((uint64_t)MAX(bytes, 0), G_FORMAT_SIZE_IEC_UNITS);
    /* GLib joins number and unit with a no-break space, which trips up scripts. */
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u00a0", " ", 0);
    g_strlcpy(out.text, plain->str, sizeof out.text);
    return out;
}

struct units_text units_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct units_text out = {0};
    char *at = out.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return out;
}

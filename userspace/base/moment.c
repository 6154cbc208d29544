#include "base/moment.h"

#include "base/clock.h"

#define TIME_OF_DAY "(\\d\\d?):(\\d\\d)(?::(\\d\\d(?:\\.\\d+)?))?"
#define DATE_AND_TIME                                                                              \
    "^(?:(\\d{4}-\\d\\d-\\d\\d)(?:[T ] *|$))?(?:" TIME_OF_DAY                                      \
    ")? *(Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?$"
#define UNIX_SECONDS "^@?(\\d{10})(\\.\\d+)?$"

enum {
    PART_DATE = 1,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_ZONE,
};

static char *fetch(const GMatchInfo *match, int part, const char *otherwise)
{
    g_autofree char *text = g_match_info_fetch(match, part);
    return g_strdup(text && *text ? text : otherwise);
}

static GMatchInfo *match_whole(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

/* Without a date in `match`, on the day that lies `days` after that of `near`. */
static bool resolve(const GMatchInfo *match, int64_t near, int days, int64_t *time)
{
    g_autofree char *offset = fetch(match, PART_ZONE, NULL);
    g_autoptr(GTimeZone) zone = offset ? g_time_zone_new_identifier(*offset == 'U' ? "Z" : offset)
                                       : g_time_zone_new_local();
    if (!zone)
        return false;
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(near / SECOND);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    g_autoptr(GDateTime) day = g_date_time_add_days(local, days);
    g_autofree char *implied_date = g_date_time_format(day, "%F");
    g_autofree char *date = fetch(match, PART_DATE, implied_date);
    g_autofree char *hour = fetch(match, PART_HOUR, "00");
    g_autofree char *minute = fetch(match, PART_MINUTE, "00");
    g_autofree char *second = fetch(match, PART_SECOND, "00");
    g_autofree char *whole =
        g_strdup_printf("%sT%s%s:%s:%s", date, hour[1] ? "" : "0", hour, minute, second);
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(whole, zone);
    if (!parsed)
        return false;
    *time = CLAMP(g_date_time_to_unix(parsed), 0, INT64_MAX / SECOND - 1) * SECOND +
            g_date_time_get_microsecond(parsed) * MICROSECOND;
    return true;
}

/* An end that would come most of a day after its start is a slip, and is left to be refused. */
static bool resolve_near(const GMatchInfo *match, int64_t now, int64_t start, int64_t *time)
{
    if (!resolve(match, start ?: now, 0, time))
        return false;
    if (start)
        return *time > start - DAY / 2 || resolve(match, start, 1, time);
    return *time <= now || resolve(match, now, -1, time);
}

static bool parse_unix(const char *text, int64_t *time)
{
    g_autoptr(GMatchInfo) match = match_whole(UNIX_SECONDS, text);
    if (!match)
        return false;
    g_autofree char *seconds = fetch(match, 1, NULL);
    g_autofree char *fraction = fetch(match, 2, "0");
    *time = MIN(g_ascii_strtoll(seconds, NULL, 10), INT64_MAX / SECOND - 1) * SECOND +
            (int64_t)(g_ascii_strtod(fraction, NULL) * SECOND + 0.5);
    return true;
}

static bool parse_ago(char *text, int64_t now, int64_t *time)
{
    int64_t ago = 0;
    if (g_str_has_suffix(text, "AGO"))
        text[strlen(text) - strlen("AGO")] = '\0';
    if (!g_str_equal(text, "NOW") && !units_parse_duration(text + (*text == '-'), &ago, NULL))
        return false;
    *time = MAX(now - ago, 0);
    return true;
}

static char *with_days_as_dates(const char *text, int64_t now)
{
    GString *dated = g_string_new(text);
    g_autoptr(GDateTime) today = g_date_time_new_from_unix_local(now / SECOND);
    for (int ago = 0; ago < 2; ago++) {
        g_autoptr(GDateTime) day = g_date_time_add_days(today, -ago);
        g_autofree char *date = g_date_time_format(day, "%F");
        g_string_replace(dated, ago ? "YESTERDAY" : "TODAY", date, 1);
    }
    return g_string_free(dated, FALSE);
}

/* `stated` is the span's start if that was not given as a time ago, else 0. */
static bool parse(const char *typed, int64_t now, int64_t *stated, int64_t *time, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(typed, -1);
    g_autofree char *upper = g_strstrip(g_ascii_strup(valid, -1));
    g_autofree char *text = with_days_as_dates(upper, now);
    g_autoptr(GMatchInfo) match =
        strpbrk(text, ":-") && g_ascii_isdigit(*text) ? match_whole(DATE_AND_TIME, text) : NULL;
    if (match ? resolve_near(match, now, *stated, time) : parse_unix(text, time)) {
        *stated = *time;
        return true;
    }
    return parse_ago(text, now, time) ||
           fail_usage(error,
                      "'%s' is not a time; write it like 10m (ago), 03:12 or 2026-01-31T03:12:00Z",
                      typed);
}

bool moment_parse_span(const char *since, const char *until, int64_t now, struct span *span,
                       GError **error)
{
    int64_t stated = 0;
    *span = SPAN_ALL;
    if ((since && !parse(since, now, &stated, &span->since, error)) ||
        (until && !parse(until, now, &stated, &span->until, error)))
        return false;
    return span->since < span->until ||
           fail_usage(error, "the range ends (%s) no later than it begins (%s)",
                      moment_text(span->until).text, moment_text(span->since).text);
}

struct units_text moment_text(int64_t time)
{
    struct units_text out;
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time / SECOND);
    g_autofree char *text = g_date_time_format(local, "%F %T");
    g_strlcpy(out.text, text, sizeof out.text);
    return out;
}

char *moment_describe_span(struct span span)
{
    struct units_text since = moment_text(span.since);
    struct units_text until = moment_text(span.until);
    if (!span.since)
        return g_strconcat("the start to ", until.text, NULL);
    if (span.until == INT64_MAX)
        return g_strconcat(since.text, " to now", NULL);
    size_t date = strlen("2026-01-01 ");
    bool same_day = strncmp(since.text, until.text, date) == 0;
    return g_strconcat(since.text, " to ", until.text + (same_day ? date : 0), NULL);
}

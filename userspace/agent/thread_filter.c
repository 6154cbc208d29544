#include "agent/thread_filter.h"

#define PID_PREFIX "pid:"

static const char *pid_text(const char *filter)
{
    size_t length = strlen(PID_PREFIX);
    return g_ascii_strncasecmp(filter, PID_PREFIX, length) == 0 ? filter + length : NULL;
}

bool thread_filter_accepts(char **filters, uint32_t pid, const char *thread_name)
{
    if (!filters)
        return true;
    for (; *filters; filters++) {
        const char *digits = pid_text(*filters);
        if (digits ? g_ascii_strtoull(digits, NULL, 10) == pid
                   : g_str_equal(*filters, "*") || strcasestr(thread_name, *filters))
            return true;
    }
    return false;
}

bool thread_filter_check(char **filters, GError **error)
{
    for (; filters && *filters; filters++) {
        const char *digits = pid_text(*filters);
        if (digits && !g_ascii_string_to_unsigned(digits, 10, 1, UINT32_MAX, NULL, NULL))
            return fail_usage(error, "--threads: '%s' needs a number after the colon", *filters);
    }
    return true;
}

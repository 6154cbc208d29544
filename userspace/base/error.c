#include "base/error.h"

#include <errno.h>

GQuark error_domain(void)
{
    return g_quark_from_static_string("cprof-error");
}

bool fail(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(CPROF_ERROR, ERROR_FAILED, format, args));
    va_end(args);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    fail(error, "%s: %s", what, g_strerror(cause));
    errno = cause;
    return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(CPROF_ERROR, ERROR_USAGE, format, args));
    va_end(args);
    return false;
}

/*
 * The one error convention: a function that can fail returns false or NULL and sets a GError
 * whose message is a single line that names the cause and, where there is one, the cure.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CPROF_ERROR error_domain()

/* The values are the exit statuses that they lead to. */
enum error_code {
    ERROR_FAILED = 1,
    ERROR_USAGE = 2,
    ERROR_NO_PROGRAM = 127, /* as from a shell */
};

GQuark error_domain(void);

/* Each of these returns false, for `return fail(error, ...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends ": " and the text of errno, which it leaves unchanged. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The user's call was wrong. */
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

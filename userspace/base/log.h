/* Messages for people, on standard error. Safe from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each writes one line. Control characters are replaced, so arguments may be hostile text. */
void log_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_info(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* As log_info, without the program's name in front: for the rows of a summary. */
void log_plain(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_debug(const char *format, ...) G_GNUC_PRINTF(1, 2);

enum log_level {
    LOG_LEVEL_QUIET = -1, /* warnings and errors only */
    LOG_LEVEL_NORMAL,
    LOG_LEVEL_VERBOSE,
};

void log_set_level(enum log_level level);

/* Whether log_status would show anything: standard error is a terminal, and not quiet. */
bool log_has_status(void);
/* Replaces the live line at the bottom of the terminal. NULL removes it. */
void log_status(const char *text);

#include "base/log.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

#define ERASE_LINE "\r\033[K"

static GMutex lock;
static enum log_level threshold;
static bool status_shown;

static void erase_status(void)
{
    if (status_shown)
        fputs(ERASE_LINE, stderr);
    status_shown = false;
}

G_GNUC_PRINTF(3, 0)
static void write_line(enum log_level level, const char *prefix, const char *format, va_list args)
{
    if (level > threshold)
        return;
    g_autofree char *message = g_strdup_vprintf(format, args);
    g_autofree char *printable = text_printable(message);
    g_mutex_lock(&lock);
    erase_status();
    fprintf(stderr, "%s%s\n", prefix, printable);
    g_mutex_unlock(&lock);
}

#define DEFINE_LOG(name, level, prefix)                                                            \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        write_line(level, prefix, format, args);                                                   \
        va_end(args);                                                                              \
    }

DEFINE_LOG(log_error, LOG_LEVEL_QUIET, "cprof: ")
DEFINE_LOG(log_warning, LOG_LEVEL_QUIET, "cprof: warning: ")
DEFINE_LOG(log_info, LOG_LEVEL_NORMAL, "cprof: ")
DEFINE_LOG(log_plain, LOG_LEVEL_NORMAL, "")
DEFINE_LOG(log_debug, LOG_LEVEL_VERBOSE, "cprof: debug: ")

void log_set_level(enum log_level level)
{
    threshold = level;
}

bool log_has_status(void)
{
    return threshold != LOG_LEVEL_QUIET && isatty(STDERR_FILENO);
}

void log_status(const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_mutex_lock(&lock);
    erase_status();
    if (text && log_has_status()) {
        /* A line that wraps could not be erased again. */
        fprintf(stderr, "%.*s", size.ws_col > 1 ? size.ws_col - 1 : 79, text);
        status_shown = true;
    }
    g_mutex_unlock(&lock);
}

/* Options are rows of data. The same rows feed parsing, the environment and the help. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum option_kind {
    OPTION_FLAG,      /* bool */
    OPTION_TEXT,      /* char * */
    OPTION_LIST,      /* char **: repeatable, and split at commas */
    OPTION_REPEATED,  /* char **: repeatable; in the environment, one value on each line */
    OPTION_CHOICE,    /* int: an index into `choices` */
    OPTION_INTEGER,   /* int64_t, as are the next three */
    OPTION_DURATION,  /* nanoseconds */
    OPTION_SIZE,      /* bytes */
    OPTION_FREQUENCY, /* hertz */
    OPTION_PERCENT,   /* double, from "1.5" or "1.5%" */
};

struct option {
    const char *name;
    char letter; /* or 0 */
    enum option_kind kind;
    size_t offset;     /* of its field in the group's struct */
    const char *value; /* what the help calls its value */
    const char *help;
    int64_t least; /* bounds for numbers; 0 sets none */
    int64_t most;
    const char *const *choices; /* for text, only what a shell offers */
    bool splits_at_spaces;      /* a list, as pidof and pgrep print it */
    /* When the command line has any option marked so, the environment gives none of them. */
    bool is_target;
};

/* A section of the help. */
struct option_group {
    const char *title;
    const struct option *options; /* ends with an empty row */
};

/* Where a group's struct lies in a command's settings. */
struct option_use {
    const struct option_group *group;
    size_t offset;
};

bool option_set(const struct option *option, void *group_settings, const char *text,
                GError **error);
void option_clear(const struct option *option, void *group_settings);
/* "CPROF_EXCLUDE_COMM" for --exclude-comm. */
char *option_variable(const struct option *option);

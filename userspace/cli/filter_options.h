/* The options that all readers share. Each group fills a struct filter_terms. */
#pragma once

#include "cli/command.h"
#include "store/selection.h"

extern const struct option_group range_options;
extern const struct option_group filter_options;
extern const struct option_group measure_options;

/* What a reader of stored windows is asked. It comes first in that command's settings. */
struct reading_settings {
    struct filter_terms terms;
    char *data[2]; /* --data, as a list */
};

extern const struct option_group data_options;

#define READING_GROUPS                                                                             \
    {&range_options}, {&filter_options}, {&measure_options},                                       \
    {                                                                                              \
        &data_options                                                                              \
    }

#define READING_DETAILS                                                                            \
    "DATA is one or more data folders (./cprof.data) or .cprof files. Without --since, --until\n"  \
    "or --run, a folder's latest run is taken. Names match in either case and may hold *.\n"

/* The DATA operands, or else --data. */
const char *const *reading_paths(const struct reading_settings *settings,
                                 const struct invocation *invocation);
/* Warns if no window was recorded with the feature that the measure needs. */
void reading_check_measure(const struct selection *selection);
struct selection *reading_select(const struct reading_settings *settings,
                                 const struct invocation *invocation, GError **error);

/* The runs in a list of windows. Each function takes and returns lists that are oldest first. */
#pragma once

#include "store/reader.h"

struct run {
    uint64_t id;
    int64_t start;
    int64_t end;
    const char *host; /* interned */
    unsigned source;
    unsigned windows;
};

/* Of struct run, by their ends. */
GArray *runs_list(const GArray *windows);

/*
 * The windows that were named one by one, and those of each folder's latest run, with what other
 * hosts recorded into that folder at the same time. It says which runs those are.
 */
GArray *runs_latest(const GArray *windows);

/* The windows of the runs that --run names. The error lists the runs. */
GArray *runs_choose(const GArray *windows, char **names, GError **error);

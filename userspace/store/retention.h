/* Keeps a data folder within its limits, by removing the oldest windows. */
#pragma once

#include "store/store.h"

/* 0 sets no limit. */
struct retention_limits {
    int64_t size;
    int64_t age;
    int64_t free_space; /* negative: 5% of the file system, and at most 256 MiB */
};

struct retention {
    struct store *store;
    struct retention_limits limits;
    char **endings; /* after a window's name, these make a file cprof's own */
    bool keeps_run;
    uint64_t kept_run;
    void (*removing)(void *context, const char *name);
    void *context;

    /* As of the last look at the folder, with what was added since. */
    bool has_looked;
    int64_t size;
    int64_t oldest;
    int64_t removed;
    bool has_warned;
};

/* `newest` names the window that was just written, which always stays; it may be NULL. */
void retention_apply(struct retention *retention, const char *newest);

/* Finding and reading stored windows. It needs only read access, and works beside a recorder. */
#pragma once

#include "base/file.h"
#include "base/moment.h"
#include "profile/profile.h"

struct window_entry {
    char *path;
    int64_t start;
    int64_t end;
    uint64_t run;
    uint32_t sequence;
    int64_t period;
    const char *host; /* interned */
    unsigned source;  /* which DATA argument gave it */
    int64_t size;     /* of the file */
    int folder;       /* a descriptor of its folder, or AT_FDCWD to go by the path */
    bool named;       /* given by its own path, not found in a folder */
};

/* An array of struct window_entry that owns their paths. */
GArray *window_list_new(void);
void window_list_add(GArray *windows, const struct window_entry *entry);
struct span window_list_span(const GArray *windows);

struct reader {
    GArray *windows; /* of struct window_entry, oldest first; remove those that are not wanted */
};

extern const char *const reader_default_paths[];

/*
 * Lists the windows of DATA arguments (folders or files, ending in NULL) from their summaries.
 * With no argument it takes the default folder. It warns of each damaged window, and fails when an
 * argument cannot be read or no window is left.
 */
struct reader *reader_open(const char *const *paths, GError **error);
/* The same for the windows of an open folder whose names contain `mark`. */
struct reader *reader_open_folder(const struct folder *folder, const char *mark, GError **error);
void reader_free(struct reader *reader);
DEFINE_AUTO(reader)

/* One window, or NULL after a warning that names it. */
struct profile *reader_read(const struct window_entry *entry);
/*
 * The same for its summary: a profile with the window's span, facts, tallies and processes, and for
 * each process that ran one sample without a stack, whose weight is all its CPU.
 */
struct profile *reader_read_summary(const struct window_entry *entry);

/* All listed windows as one profile. It fails only when none can be read. */
struct profile *reader_merge(const struct reader *reader, GError **error);

/* Where a command's results go, and the options that shape a table of them. */
#pragma once

#include "cli/option.h"
#include "export/sink.h"

/* Fills a struct report_options. */
extern const struct option_group table_options;

struct results {
    struct destination *destination;
    struct new_file *file;
    struct sink *out;
};

/* `path` is a file, or "-" for standard output. */
struct results *results_open(const char *path, const struct file_owner *owner, GError **error);
bool results_finish(struct results *results, GError **error);
void results_free(struct results *results);
DEFINE_AUTO(results)

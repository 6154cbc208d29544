/* Writing a profile in a format that other tools read. */
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "export/formats.h"
#include "profile/measure.h"

struct export_format;

/* By the name that --format takes. The error lists the names. */
const struct export_format *export_format_find(const char *name, GError **error);

/* Whether it holds every measure at once. */
bool export_format_is_json(const struct export_format *format);

/* Every ending that a profile written into a folder can have. */
void export_list_endings(GStrvBuilder *endings);

/* All zeros are the defaults. */
struct export_options {
    enum measure measure; /* JSON holds every measure at once */
    /* The samples, and half as many markers, past which JSON is thinned for a browser's sake. */
    uint32_t max_rows;
};

/* The file's bytes, gzipped if the format usually is. `options` may be NULL. */
GBytes *export_to_memory(const struct export_format *format, const struct profile *profile,
                         const struct export_options *options, GError **error);

/* A place that profiles go to: -o and --format together. */
struct export_target;

/*
 * Checks that the place can be written, and writes nothing yet. `path` is a file, "-" for standard
 * output, or a folder (it ends in a slash, or is one already). A NULL `format` is taken from the
 * file's ending, and is otherwise gzipped JSON.
 */
struct export_target *export_target_open(const char *path, const struct export_format *format,
                                         const struct file_owner *owner, GError **error);
void export_target_free(struct export_target *target);
DEFINE_AUTO(export_target)

void export_target_set_options(struct export_target *target, const struct export_options *options);

bool export_target_is_folder(const struct export_target *target);
/* Whether the Firefox Profiler opens what is written there. */
bool export_target_is_json(const struct export_target *target);
/* Whether it gives the same result after profile_sum. */
bool export_target_shows_sums(const struct export_target *target);

/*
 * Writes the profile, all or nothing; in a folder as `name` with the format's ending.
 * Returns the path that it wrote.
 */
char *export_target_write(struct export_target *target, const struct profile *profile,
                          const char *name, GError **error);

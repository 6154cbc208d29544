/* What a writer is given, and what is known of its format. */
#pragma once

#include "export/export.h"
#include "export/sink.h"

#define UNKNOWN_NAME "[unknown]"

typedef void export_writer(struct sink *out, const struct profile *profile,
                           const struct export_options *options);

struct export_format {
    const char *name;
    export_writer *write;
    const char *ending;       /* without ".gz" */
    bool gzip;                /* unless a file's name says otherwise */
    const char *media_type;   /* before gzip; NULL for one that has none */
    const char *other_ending; /* implies it too; may be NULL */
    bool shows_sums;          /* it has no use for the time of a sample */
};

#define X(name, writer, ...) export_writer writer;
EXPORT_FORMATS(X)
#undef X

const struct export_format *export_format_default(void);
/* The format that a file's ending implies, or NULL. `gzip` is set if the ending settles that. */
const struct export_format *export_format_of_path(const char *path, bool *gzip);

static inline const char *export_name(const struct profile *profile, uint32_t text)
{
    return text != NONE ? profile_text(profile, text) : UNKNOWN_NAME;
}

/* A window as profiling servers store it: stacks summed under labels that few values can have. */
#pragma once

#include "export/sample_sets.h"
#include "upload/sender.h"

/* Pyroscope refuses for ever a request of over 2 MiB, or a profile of over 16,000 samples. */
#define PIECE_SIZE_MAX ((size_t)900 * 1024)
#define PIECE_ROWS_MAX 15000

struct series {
    const struct profile *window;
    GArray *sets; /* of struct sample_set */
    GPtrArray *storage;
};

enum series_style {
    SERIES_PROMETHEUS, /* keys are identifiers, and samples have no labels of their own */
    SERIES_OTLP,       /* samples keep their trace and span */
};

struct series *series_new(struct sender *sender, struct profile *window, enum series_style style);
void series_free(struct series *series);
DEFINE_AUTO(series)

/* A message within the limits above. `set` is the first one in it. */
typedef void piece_taker(void *context, const struct sample_set *set, const GByteArray *message);

/* As OTLP requests, each with as many sets as fit. */
void series_split_otlp(const struct series *series, piece_taker *take, void *context);
/* As pprof profiles of one set each, whose labels the taker must add. */
void series_split_pprof(const struct series *series, piece_taker *take, void *context);

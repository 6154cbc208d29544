/* Weighted stacks with labels, which is what pprof and OTLP hold. */
#pragma once

#include "export/sink.h"
#include "profile/measure.h"

#define LABEL_SERVICE "service_name"
#define LABEL_HOST "host"
#define LABEL_PROCESS "process"
#define LABEL_PID "pid"
#define LABEL_THREAD "thread"
#define LABEL_TID "tid"
#define LABEL_TRACE "trace_id"
#define LABEL_SPAN "span_id"

/* The most that one process or one sample gets. */
#define LABELS_MAX 96

struct export_label {
    const char *key;
    const char *text; /* NULL for a number */
    int64_t number;
};

struct export_labels {
    size_t count;
    struct export_label items[LABELS_MAX];
};

/* Adds nothing if the key is there already, or the key or the value is empty. */
void export_labels_add(struct export_labels *labels, struct export_label label);
const struct export_label *export_labels_find(const struct export_labels *labels, const char *key);
void export_labels_add_tags(struct export_labels *labels, const struct profile *profile,
                            uint32_t tags);
/* Its name, pid, host and tags. The texts are the profile's. */
void export_labels_add_process(struct export_labels *labels, const struct profile *profile,
                               uint32_t process);
/* Its thread, if it has one, and its tags. */
void export_labels_add_sample(struct export_labels *labels, const struct profile *profile,
                              const struct weighted_stack *row);

/* Stacks that share labels. */
struct sample_set {
    const struct export_labels *labels;
    const struct weighted_stack *rows;
    size_t count;
    enum measure measure;
    int64_t start; /* Unix nanoseconds */
};

/* What both formats call a measure. */
struct measure_names {
    const char *type;
    const char *unit;
    const char *period_type; /* in the same unit */
};

extern const struct measure_names measure_names[MEASURES];

static inline int64_t measure_period(const struct profile *profile, enum measure measure)
{
    return measure == MEASURE_CPU || measure == MEASURE_WALL ? profile->period : 1;
}

/* Appends one whole message, not compressed. For pprof, all sets have one measure and start. */
typedef void sample_set_encoder(GByteArray *out, const struct profile *profile,
                                const struct sample_set *sets, size_t count);
sample_set_encoder pprof_encode;
sample_set_encoder otlp_encode;

/* Writes a file that has one set for each process, or one empty set. */
void sample_sets_write(struct sink *out, const struct profile *profile, enum measure measure,
                       sample_set_encoder *encode);

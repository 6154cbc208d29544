/*
 * The Firefox Profiler's processed format, version 64. A document holds what its parts must agree
 * on, all worked out before the first byte is written.
 */
#pragma once

#include "base/clock.h"
#include "export/firefox/categories.h"
#include "export/firefox/thinning.h"
#include "export/firefox/tracks.h"
#include "export/format.h"
#include "export/json.h"

struct document {
    struct sink *out;
    const struct profile *profile;
    int64_t origin; /* the Unix time of time zero */
    int64_t period;
    int64_t *sample_counts; /* by sample id; NULL if each counts 1 */
    struct tracks *tracks;
    struct categories *categories;
    struct thinning *thinning;
    GArray *schemas; /* of struct marker_schema, by marker type */
    /* shared.stringArray holds only the texts that are referred to, and after them the flow ids. */
    GPtrArray *texts;
    uint32_t *text_indexes; /* by text id: the index plus one */
    struct table flows;     /* of int64_t */
};

/* The first texts, which are cprof's own. */
enum own_text {
    TEXT_UNKNOWN,
    TEXT_TAGS,
    TEXT_PROCESS_TAGS,
    TEXT_PAUSED,
};

/* An index into shared.stringArray. Once that is written, only known texts may be asked for. */
static inline uint32_t document_text(struct document *document, uint32_t text)
{
    if (text == NONE)
        return TEXT_UNKNOWN;
    if (!document->text_indexes[text]) {
        g_ptr_array_add(document->texts, (void *)profile_text(document->profile, text));
        document->text_indexes[text] = document->texts->len;
    }
    return document->text_indexes[text] - 1;
}

static inline void document_time(const struct document *document, const char *key, int64_t time)
{
    json_milliseconds(document->out, key, (int64_t)((uint64_t)time - document->origin));
}

/* One row of a thread's table of samples. */
struct point {
    int64_t time;
    int64_t weight; /* in periods */
    int64_t cpu;    /* nanoseconds since the point before */
    uint32_t stack;
    uint32_t tags;
    uint32_t delay;
};

/* A track's samples and waits as struct point, in time order. */
GArray *firefox_timeline(const struct document *document, uint32_t track);

void firefox_write_meta(struct document *document);
void firefox_write_code(struct document *document);
/* `symbol_indexes` gives for each symbol its row in nativeSymbols plus one, or 0. */
void firefox_write_stacks(struct document *document, const uint32_t *symbol_indexes);
void firefox_write_threads(struct document *document);
void firefox_write_counters(struct document *document);

/* Enters the texts and flow ids that markers refer to. */
void firefox_prepare_markers(struct document *document);
void firefox_write_markers(struct document *document, uint32_t track, const GArray *points);

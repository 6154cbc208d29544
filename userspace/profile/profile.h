/*
 * The one in-memory model. A profile is whole in itself: it may be one window, a merge of many
 * from several hosts, or a filtered part. It belongs to one thread at a time.
 */
#pragma once

#include <stdbool.h>

#include "base/auto.h"
#include "profile/rows.h"
#include "profile/strings.h"

#define KEY_WHOLE(type) sizeof(struct type)
#define KEY_BEFORE(type, field) offsetof(struct type, field)
#define KEY_NONE 0

/* X(table, row type, key size). A table refers only to itself and to tables above it. */
#define PROFILE_TABLES(X)                                                                          \
    X(libraries, library, KEY_WHOLE(library))                                                      \
    X(functions, function, KEY_BEFORE(function, line))                                             \
    X(symbols, symbol, KEY_WHOLE(symbol))                                                          \
    X(categories, category, KEY_WHOLE(category))                                                   \
    X(frames, frame, KEY_WHOLE(frame))                                                             \
    X(stacks, stack, KEY_WHOLE(stack))                                                             \
    X(sources, source, KEY_BEFORE(source, content))                                                \
    X(tags, tag, KEY_WHOLE(tag))                                                                   \
    X(processes, process, KEY_BEFORE(process, start))                                              \
    X(threads, thread, KEY_BEFORE(thread, start))                                                  \
    X(samples, sample, KEY_NONE)                                                                   \
    X(waits, sample, KEY_NONE)                                                                     \
    X(allocations, allocation, KEY_NONE)                                                           \
    X(fields, field, KEY_WHOLE(field))                                                             \
    X(marker_types, marker_type, KEY_WHOLE(marker_type))                                           \
    X(values, value, KEY_NONE)                                                                     \
    X(markers, marker, KEY_NONE)                                                                   \
    X(counters, counter, KEY_WHOLE(counter))                                                       \
    X(readings, reading, KEY_NONE)                                                                 \
    X(pauses, pause, KEY_NONE)                                                                     \
    X(tallies, tally, KEY_BEFORE(tally, value))                                                    \
    X(facts, fact, KEY_BEFORE(fact, value))

struct profile {
    int64_t start; /* Unix nanoseconds */
    int64_t end;
    int64_t period;    /* the nanoseconds of CPU that count as one sample */
    uint64_t run;      /* random, and the same in all windows of one recording */
    uint32_t sequence; /* of this window in its run, from 0 */
    struct strings strings;
#define X(name, type, key_size) struct table name;
    PROFILE_TABLES(X)
#undef X
    /* Kept by merging, never stored: where each pair is among the first `markers_paired`. */
    struct table pairs;
    uint32_t markers_paired;
};

struct marker_pair {
    uint64_t pair;
    /* key ends */
    uint32_t marker;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
DEFINE_AUTO(profile)
size_t profile_memory(const struct profile *profile);

/* profile_frames(profile)[id] and the like. The pointer lasts until that table next grows. */
#define X(name, type, key_size)                                                                    \
    static inline struct type *profile_##name(const struct profile *profile)                       \
    {                                                                                              \
        return profile->name.rows;                                                                 \
    }
PROFILE_TABLES(X)
#undef X

static inline const char *profile_text(const struct profile *profile, uint32_t text)
{
    return strings_entry(&profile->strings, text)->text;
}

/* The part of a run's id that names and messages show, as eight hex digits. */
static inline uint32_t profile_short_run(uint64_t run)
{
    return run >> 32 ^ run;
}

/* NULL counts as the empty string. */
static inline uint32_t profile_intern(struct profile *profile, const char *text)
{
    return text ? strings_intern(&profile->strings, text, strlen(text)) : NONE;
}

static inline uint32_t profile_push_frame(struct profile *profile, uint32_t stack, uint32_t frame)
{
    return table_intern(&profile->stacks, &(struct stack){.prefix = stack, .frame = frame});
}

/* A frame that has only a name, such as a kernel function, a label or a note. */
uint32_t profile_named_frame(struct profile *profile, enum function_kind kind, const char *name);

/* The set `tags` with `key` set to `value`. Equal sets have equal ids. */
uint32_t profile_set_tag(struct profile *profile, uint32_t tags, uint32_t key, uint32_t value);
/* The value of a key in a set, or NULL. */
const char *profile_get_tag(const struct profile *profile, uint32_t tags, const char *key);
/* "key=value, key=value" */
char *profile_describe_tags(const struct profile *profile, uint32_t tags);

uint32_t profile_count_fields(const struct profile *profile, uint32_t marker_type);

void profile_add_tally(struct profile *profile, enum tally_kind kind, const char *name,
                       int64_t value);
/* With a NULL name, the sum of all tallies of the kind. */
int64_t profile_get_tally(const struct profile *profile, enum tally_kind kind, const char *name);

void profile_set_fact(struct profile *profile, enum fact_kind kind, const char *name,
                      const char *value);
/* The value, or NULL. */
const char *profile_get_fact(const struct profile *profile, enum fact_kind kind, const char *name);

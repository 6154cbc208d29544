/* Every column of every table, described once for merging, storing and validating. */
#pragma once

#include "profile/profile.h"

/* The longest chains that a stored window may hold. */
#define MAX_STACK_DEPTH 65536
#define MAX_TAGS 1024
#define MAX_FIELDS 256
/* Far from overflow, whatever is added to or taken from it. */
#define MAX_TIME (INT64_C(1) << 62)
#define MAX_AMOUNT (INT64_C(1) << 60)

enum table_id {
    TABLE_strings,
#define X(name, type, key_size) TABLE_##name,
    PROFILE_TABLES(X)
#undef X
    TABLE_COUNT,
};

enum column_kind {
    COLUMN_NUMBER,    /* at most `max`, if that is set */
    COLUMN_AMOUNT,    /* the sizes of all its values add up to at most MAX_AMOUNT */
    COLUMN_REFERENCE, /* a row of `target` */
    COLUMN_CHAIN,     /* an earlier row of the same table, at most `max` links deep */
    COLUMN_RUN,       /* the first of several rows of `target` */
};

/* What a column outside the key holds after two rows with one key are merged. 0 never wins. */
enum column_merge {
    MERGE_LATEST, /* the value from the later profile */
    MERGE_LEAST,
    MERGE_GREATEST,
    MERGE_TALLY,
};

struct column {
    const char *name;
    uint32_t offset;
    uint32_t width; /* 4 or 8 bytes */
    enum column_kind kind;
    enum table_id target;
    uint64_t max;
    enum column_merge merge;
    bool may_be_negative;
    bool delta;        /* neighbours are close, so their differences are stored */
    bool microseconds; /* nanoseconds that are stored as whole microseconds */
};

struct table_schema {
    const char *name;
    size_t offset;                /* in struct profile */
    const struct column *columns; /* ends with a NULL name */
};

extern const struct table_schema schema[TABLE_COUNT];

static inline struct table *schema_table(const struct profile *profile, enum table_id id)
{
    return (struct table *)((char *)profile + schema[id].offset);
}

static inline uint64_t column_get(const struct column *column, const void *row)
{
    const void *cell = (const char *)row + column->offset;
    return column->width == sizeof(uint32_t) ? *(const uint32_t *)cell : *(const uint64_t *)cell;
}

static inline void column_set(const struct column *column, void *row, uint64_t value)
{
    void *cell = (char *)row + column->offset;
    if (column->width == sizeof(uint32_t))
        *(uint32_t *)cell = value;
    else
        *(uint64_t *)cell = value;
}

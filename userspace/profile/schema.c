#include "profile/schema.h"

#define COLUMN(type, field, ...)                                                                   \
    {                                                                                              \
#field, offsetof(struct type, field), sizeof(((struct type *)0)->field), __VA_ARGS__       \
    }
#define NUMBER(type, field, ...) COLUMN(type, field, .kind = COLUMN_NUMBER, __VA_ARGS__)
#define ENUM(type, field, count) NUMBER(type, field, .max = (count)-1)
#define TIME(type, field, ...) NUMBER(type, field, .max = MAX_TIME, .delta = true, __VA_ARGS__)
#define AMOUNT(type, field, ...) COLUMN(type, field, .kind = COLUMN_AMOUNT, __VA_ARGS__)
#define CHAIN(type, field, links) COLUMN(type, field, .kind = COLUMN_CHAIN, .max = (links))
#define REFERENCE(type, field, table, ...)                                                         \
    COLUMN(type, field, .kind = COLUMN_REFERENCE, .target = TABLE_##table, __VA_ARGS__)
#define TEXT(type, field, ...) REFERENCE(type, field, strings, __VA_ARGS__)

static const struct column library_columns[] = {
    TEXT(library, name), TEXT(library, path), TEXT(library, build_id), TEXT(library, arch), {0},
};

static const struct column function_columns[] = {
    TEXT(function, name, .delta = true),
    REFERENCE(function, library, libraries),
    TEXT(function, file),
    ENUM(function, kind, FUNCTION_KINDS),
    NUMBER(function, line),
    TEXT(function, public_name),
    {0},
};

static const struct column symbol_columns[] = {
    REFERENCE(symbol, library, libraries),
    NUMBER(symbol, address),
    NUMBER(symbol, size),
    TEXT(symbol, name, .delta = true),
    {0},
};

static const struct column category_columns[] = {
    TEXT(category, name),
    TEXT(category, subcategory),
    {0},
};

static const struct column frame_columns[] = {
    REFERENCE(frame, function, functions, .delta = true),
    REFERENCE(frame, symbol, symbols, .delta = true),
    NUMBER(frame, address),
    NUMBER(frame, line),
    NUMBER(frame, inline_depth),
    REFERENCE(frame, category, categories),
    {0},
};

static const struct column stack_columns[] = {
    CHAIN(stack, prefix, MAX_STACK_DEPTH),
    REFERENCE(stack, frame, frames),
    {0},
};

static const struct column source_columns[] = {
    TEXT(source, file),
    TEXT(source, content),
    {0},
};

static const struct column tag_columns[] = {
    CHAIN(tag, rest, MAX_TAGS),
    TEXT(tag, key),
    TEXT(tag, value, .delta = true),
    {0},
};

static const struct column process_columns[] = {
    NUMBER(process, birth, .delta = true),
    TEXT(process, host),
    NUMBER(process, pid, .delta = true),
    TIME(process, start, .merge = MERGE_LEAST),
    TIME(process, end, .merge = MERGE_GREATEST),
    TEXT(process, name),
    REFERENCE(process, tags, tags),
    {0},
};

static const struct column thread_columns[] = {
    NUMBER(thread, birth, .delta = true),
    REFERENCE(thread, process, processes, .delta = true),
    NUMBER(thread, tid, .delta = true),
    TIME(thread, start, .merge = MERGE_LEAST),
    TIME(thread, end, .merge = MERGE_GREATEST),
    TEXT(thread, name),
    {0},
};

static const struct column sample_columns[] = {
    TIME(sample, time, .microseconds = true),
    AMOUNT(sample, weight, .delta = true),
    REFERENCE(sample, thread, threads),
    REFERENCE(sample, stack, stacks),
    REFERENCE(sample, tags, tags),
    NUMBER(sample, delay),
    {0},
};

static const struct column allocation_columns[] = {
    TIME(allocation, time),
    AMOUNT(allocation, bytes, .may_be_negative = true),
    NUMBER(allocation, address, .delta = true),
    REFERENCE(allocation, thread, threads),
    REFERENCE(allocation, stack, stacks),
    REFERENCE(allocation, tags, tags),
    {0},
};

static const struct column field_columns[] = {
    CHAIN(field, previous, MAX_FIELDS),
    TEXT(field, key),
    ENUM(field, format, FIELD_FORMATS),
    {0},
};

static const struct column marker_type_columns[] = {
    TEXT(marker_type, name),
    REFERENCE(marker_type, category, categories),
    REFERENCE(marker_type, fields, fields),
    ENUM(marker_type, places, MARKER_PLACES_END),
    {0},
};

static const struct column value_columns[] = {
    NUMBER(value, number, .may_be_negative = true),
    TEXT(value, text),
    {0},
};

static const struct column marker_columns[] = {
    TIME(marker, start),
    TIME(marker, end),
    NUMBER(marker, pair),
    REFERENCE(marker, thread, threads),
    REFERENCE(marker, marker_type, marker_types),
    ENUM(marker, phase, MARKER_PHASES),
    REFERENCE(marker, stack, stacks),
    COLUMN(marker, values, .kind = COLUMN_RUN, .target = TABLE_values, .delta = true),
    {0},
};

static const struct column counter_columns[] = {
    REFERENCE(counter, process, processes),
    TEXT(counter, name),
    ENUM(counter, unit, COUNTER_UNITS),
    {0},
};

static const struct column reading_columns[] = {
    TIME(reading, time),
    NUMBER(reading, level, .may_be_negative = true),
    REFERENCE(reading, counter, counters),
    {0},
};

static const struct column pause_columns[] = {
    TIME(pause, start),
    TIME(pause, end),
    TEXT(pause, reason),
    {0},
};

static const struct column tally_columns[] = {
    ENUM(tally, kind, TALLY_KINDS),
    TEXT(tally, name),
    AMOUNT(tally, value, .may_be_negative = true, .merge = MERGE_TALLY),
    {0},
};

static const struct column fact_columns[] = {
    ENUM(fact, kind, FACT_KINDS),
    TEXT(fact, name),
    TEXT(fact, value),
    {0},
};

const struct table_schema schema[TABLE_COUNT] = {
    {"strings", offsetof(struct profile, strings.entries), NULL},
#define X(name, type, key_size) {#name, offsetof(struct profile, name), type##_columns},
    PROFILE_TABLES(X)
#undef X
};

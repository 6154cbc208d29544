/*
 * A growing array of fixed-size rows that can be found by content. A row's id is its index.
 * Row 0 is all zeros and means "none", so a zeroed reference is an absent one.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NONE 0

struct table {
    void *rows;
    uint32_t count; /* including row 0 */
    uint32_t capacity;
    uint32_t row_size;
    /* The leading bytes that identify a row: a multiple of 4, with no padding. 0 in a list. */
    uint32_t key_size;
    /* The hash index is built on first use, so that reading a stored window never pays for it. */
    uint32_t *slots;
    uint32_t slot_count;
    uint32_t indexed;
};

void table_init(struct table *table, uint32_t row_size, uint32_t key_size);
void table_clear(struct table *table);
/* Adds zeroed rows and returns the first. Like every addition, it may move all rows. */
void *table_grow(struct table *table, uint32_t count);
/* Adds the row without looking for an equal one. */
uint32_t table_append(struct table *table, const void *row);
/* The id of the row with the same key, which is added if there is none. */
uint32_t table_intern(struct table *table, const void *row);
/* The id of the row with the same key, or NONE. */
uint32_t table_find(struct table *table, const void *row);
/* Keeps the first `count` rows, row 0 included. Call it after changing keys in place, too. */
void table_truncate(struct table *table, uint32_t count);
/* Leaves the table empty, and returns what it was. */
struct table table_take(struct table *table);
/*
 * Orders the rows by the id at `offset`, or by `rank_of` that id. Each rank is below `ranks`. Rows
 * of one rank keep their order, so sort by the least important key first.
 */
void table_sort_by(struct table *table, size_t offset, const uint32_t *rank_of, uint32_t ranks);

size_t table_memory(const struct table *table);

static inline void *table_row(const struct table *table, uint32_t id)
{
    return (char *)table->rows + (size_t)id * table->row_size;
}

/* As table_intern, but returns the row itself. */
static inline void *table_intern_row(struct table *table, const void *row)
{
    return table_row(table, table_intern(table, row));
}

/* Visits every row but row 0. The body must not add to the table. */
#define TABLE_FOREACH(type, row, table)                                                            \
    for (type *row = (type *)(table)->rows + 1; row < (type *)(table)->rows + (table)->count; row++)

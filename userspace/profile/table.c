#include "profile/table.h"

#include <glib.h>

#define INITIAL_ROWS 8
#define INITIAL_SLOTS 16

void table_init(struct table *table, uint32_t row_size, uint32_t key_size)
{
    *table = (struct table){.row_size = row_size, .key_size = key_size, .indexed = 1};
    table_grow(table, 1);
}

void table_clear(struct table *table)
{
    g_free(table->rows);
    g_free(table->slots);
    *table = (struct table){0};
}

static void *extend(struct table *table, uint32_t count)
{
    uint64_t needed = (uint64_t)table->count + count;
    if (G_UNLIKELY(needed > table->capacity)) {
        g_assert(needed <= INT32_MAX);
        table->capacity = MAX(needed, table->capacity + table->capacity / 2 + INITIAL_ROWS);
        table->rows = g_realloc_n(table->rows, table->capacity, table->row_size);
    }
    void *first = table_row(table, table->count);
    table->count = needed;
    return first;
}

void *table_grow(struct table *table, uint32_t count)
{
    return memset(extend(table, count), 0, (size_t)count * table->row_size);
}

uint32_t table_append(struct table *table, const void *row)
{
    memcpy(extend(table, 1), row, table->row_size);
    return table->count - 1;
}

static inline uint32_t word_at(const void *key, uint32_t offset)
{
    uint32_t word;
    memcpy(&word, (const char *)key + offset, sizeof word);
    return word;
}

static inline uint32_t hash_key(const void *key, uint32_t size)
{
    uint64_t hash = 0;
    for (uint32_t offset = 0; offset < size; offset += sizeof(uint32_t))
        hash = ((hash << 26 | hash >> 38) ^ word_at(key, offset)) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

static inline gboolean keys_equal(const void *a, const void *b, uint32_t size)
{
    for (uint32_t offset = 0; offset < size; offset += sizeof(uint32_t)) {
        if (word_at(a, offset) != word_at(b, offset))
            return FALSE;
    }
    return TRUE;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline uint32_t *find_slot(const struct table *table, const void *key)
{
    uint32_t mask = table->slot_count - 1;
    for (uint32_t at = hash_key(key, table->key_size);; at++) {
        uint32_t *slot = &table->slots[at & mask];
        if (*slot == NONE || keys_equal(table_row(table, *slot), key, table->key_size))
            return slot;
    }
}

static void update_index(struct table *table)
{
    if (table->count >= table->slot_count / 2) {
        g_free(table->slots);
        table->slot_count = MAX(INITIAL_SLOTS, UINT32_C(2) << g_bit_storage(table->count));
        table->slots = g_new0(uint32_t, table->slot_count);
        table->indexed = 1;
    }
    for (; table->indexed < table->count; table->indexed++) {
        uint32_t *slot = find_slot(table, table_row(table, table->indexed));
        if (*slot == NONE)
            *slot = table->indexed;
    }
}

static inline uint32_t *lookup(struct table *table, const void *row)
{
    if (G_UNLIKELY(table->indexed < table->count || table->count >= table->slot_count / 2))
        update_index(table);
    return find_slot(table, row);
}

uint32_t table_intern(struct table *table, const void *row)
{
    uint32_t *slot = lookup(table, row);
    if (*slot == NONE) {
        *slot = table_append(table, row);
        table->indexed++;
    }
    return *slot;
}

uint32_t table_find(struct table *table, const void *row)
{
    return *lookup(table, row);
}

void table_truncate(struct table *table, uint32_t count)
{
    table->count = count;
    g_clear_pointer(&table->slots, g_free);
    table->slot_count = 0;
    table->indexed = 1;
}

struct table table_take(struct table *table)
{
    struct table old = *table;
    table_init(table, old.row_size, old.key_size);
    return old;
}

static inline uint32_t rank_at(const void *row, size_t offset, const uint32_t *rank_of)
{
    return rank_of ? rank_of[word_at(row, offset)] : word_at(row, offset);
}

void table_sort_by(struct table *table, size_t offset, const uint32_t *rank_of, uint32_t ranks)
{
    table_truncate(table, table->count);
    struct table old = table_take(table);
    extend(table, old.count - 1);
    g_autofree uint32_t *before = g_new0(uint32_t, ranks + 1);
    for (uint32_t id = 1; id < old.count; id++)
        before[rank_at(table_row(&old, id), offset, rank_of) + 1]++;
    for (uint32_t rank = 0; rank < ranks; rank++)
        before[rank + 1] += before[rank];
    for (uint32_t id = 1; id < old.count; id++) {
        const void *row = table_row(&old, id);
        memcpy(table_row(table, ++before[rank_at(row, offset, rank_of)]), row, old.row_size);
    }
    table_clear(&old);
}

size_t table_memory(const struct table *table)
{
    return (size_t)table->capacity * table->row_size + table->slot_count * sizeof *table->slots;
}

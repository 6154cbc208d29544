#include "base/clock.h"
#include "profile/schema.h"
#include "store/columns.h"

struct packing {
    msgpack_packer packer;
    msgpack_sbuffer *out;
    GArray *breaks;
    uint16_t entries;
};

static void pack_key(struct packing *packing, const char *key)
{
    msgpack_pack_str_with_body(&packing->packer, key, strlen(key));
    packing->entries++;
}

static void pack_number(struct packing *packing, const char *key, uint64_t value)
{
    pack_key(packing, key);
    msgpack_pack_uint64(&packing->packer, value);
}

static void pack_strings(struct packing *packing, const struct strings *strings)
{
    pack_key(packing, "strings");
    msgpack_pack_bin(&packing->packer, strings->bytes);
    TABLE_FOREACH (const struct string_entry, entry, &strings->entries)
        msgpack_pack_bin_body(&packing->packer, entry->text, entry->length + 1);
}

/* Fills `codes` from row 1 on, and returns the bytes that the largest one needs. */
static size_t encode(const struct table *table, struct column column, uint64_t *codes)
{
    uint64_t previous = 0;
    uint64_t all = 0;
    for (uint32_t id = 1; id < table->count; id++) {
        uint64_t value = column_get(&column, table_row(table, id));
        if (column.microseconds)
            value /= MICROSECOND;
        uint64_t code = value;
        if (column.kind == COLUMN_CHAIN)
            code = id - value;
        else if (column.delta || column.may_be_negative)
            code = columns_zigzag(value - (column.delta ? previous : 0));
        previous = value;
        all |= codes[id - 1] = code;
    }
    return all ? sizeof all - __builtin_clzll(all) / 8 : 0;
}

static void pack_table(struct packing *packing, const struct table_schema *layout,
                       const struct table *table)
{
    size_t rows = table->count - 1;
    pack_number(packing, layout->name, rows);
    g_autofree uint64_t *codes = g_new(uint64_t, rows);
    g_autofree uint8_t *plane = g_malloc(rows);
    for (const struct column *column = layout->columns; column->name; column++) {
        size_t planes = encode(table, *column, codes);
        if (!planes)
            continue;
        g_autofree char *key = g_strconcat(layout->name, ".", column->name, NULL);
        pack_key(packing, key);
        msgpack_pack_bin(&packing->packer, planes * rows);
        for (size_t byte = 0; byte < planes; byte++) {
            for (size_t row = 0; row < rows; row++)
                plane[row] = codes[row] >> 8 * byte;
            g_array_append_val(packing->breaks, packing->out->size);
            msgpack_pack_bin_body(&packing->packer, plane, rows);
        }
    }
}

GArray *columns_pack(const struct profile *profile, msgpack_sbuffer *out)
{
    struct packing packing = {.out = out, .breaks = g_array_new(FALSE, FALSE, sizeof(size_t))};
    msgpack_packer_init(&packing.packer, out, msgpack_sbuffer_write);
    msgpack_pack_map(&packing.packer, UINT16_MAX);
    size_t count_at = out->size - sizeof packing.entries;

    pack_number(&packing, "start", profile->start);
    pack_number(&packing, "end", profile->end);
    pack_number(&packing, "period", profile->period);
    pack_number(&packing, "run", profile->run);
    pack_number(&packing, "sequence", profile->sequence);
    pack_strings(&packing, &profile->strings);
    for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
        if (schema_table(profile, id)->count > 1)
            pack_table(&packing, &schema[id], schema_table(profile, id));
    }

    uint16_t count = GUINT16_TO_BE(packing.entries);
    memcpy(out->data + count_at, &count, sizeof count);
    return packing.breaks;
}

#include "base/clock.h"
#include "base/units.h"
#include "profile/schema.h"
#include "profile/validate.h"
#include "store/columns.h"

#define MAP_16 0xde
#define MAP_16_SIZE 3
#define BLOCK_ROWS 1024

struct unpacking {
    const char *bytes;
    size_t size;
    size_t offset;
    struct profile *profile;
    int64_t room; /* bytes of memory that rows may still take */
};

/* Refuses arrays and maps unseen: msgpack-c would allocate whatever size they claim. */
static bool next_scalar(struct unpacking *in, msgpack_object *object)
{
    if (in->offset >= in->size)
        return false;
    uint8_t type = in->bytes[in->offset];
    if ((type >= 0x80 && type <= 0x9f) || (type >= 0xdc && type <= 0xdf))
        return false;
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool ok = msgpack_unpack_next(&unpacked, in->bytes, in->size, &in->offset) > 0;
    *object = unpacked.data; /* a scalar points into the input, not into the zone */
    msgpack_unpacked_destroy(&unpacked);
    return ok;
}

static bool take_room(struct unpacking *in, uint64_t count, size_t size, GError **error)
{
    if (count > (uint64_t)in->room / size)
        return fail(error, "its rows pass the limit of %s", units_size(WINDOW_MAX_BYTES).text);
    in->room -= (int64_t)(count * size);
    return true;
}

static bool unpack_strings(struct unpacking *in, msgpack_object_bin bin, GError **error)
{
    struct strings *strings = &in->profile->strings;
    if (bin.size && bin.ptr[bin.size - 1])
        return fail(error, "its last string has no end");
    for (size_t at = 0, length = 0; at < bin.size; at += length + 1) {
        length = strlen(bin.ptr + at);
        uint32_t id = strings->entries.count;
        if (!take_room(in, 1, sizeof(struct string_entry) + length, error))
            return false;
        if (strings_intern(strings, bin.ptr + at, length) != id)
            return fail(error, "string %u is empty or repeated", id);
    }
    return true;
}

static void decode(struct table table, struct column column, const uint8_t *bytes, size_t planes)
{
    size_t rows = table.count - 1;
    uint64_t value = 0;
    uint64_t scale = column.microseconds ? MICROSECOND : 1;
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        size_t count = MIN(BLOCK_ROWS, rows - first);
        uint64_t codes[BLOCK_ROWS];
        for (size_t i = 0; i < count; i++)
            codes[i] = bytes[first + i];
        for (size_t plane = 1; plane < planes; plane++) {
            for (size_t i = 0; i < count; i++)
                codes[i] |= (uint64_t)bytes[plane * rows + first + i] << 8 * plane;
        }
        for (size_t i = 0; i < count; i++) {
            uint32_t id = first + i + 1;
            if (column.kind == COLUMN_CHAIN)
                value = id - codes[i];
            else if (column.delta)
                value += columns_unzigzag(codes[i]);
            else
                value = column.may_be_negative ? columns_unzigzag(codes[i]) : codes[i];
            column_set(&column, table_row(&table, id), value * scale);
        }
    }
}

static bool unpack_column(struct table *table, const struct column *column, const char *key,
                          msgpack_object_bin bin, GError **error)
{
    size_t rows = table->count - 1;
    if (!rows || !bin.size || bin.size % rows || bin.size / rows > sizeof(uint64_t))
        return fail(error, "%s has the wrong length", key);
    decode(*table, *column, (const uint8_t *)bin.ptr, bin.size / rows);
    return true;
}

static bool unpack_bytes(struct unpacking *in, const char *key, msgpack_object_bin bin,
                         GError **error)
{
    if (g_str_equal(key, "strings"))
        return unpack_strings(in, bin, error);
    for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
        size_t length = strlen(schema[id].name);
        if (strncmp(key, schema[id].name, length) != 0 || key[length] != '.')
            continue;
        for (const struct column *column = schema[id].columns; column->name; column++) {
            if (g_str_equal(key + length + 1, column->name))
                return unpack_column(schema_table(in->profile, id), column, key, bin, error);
        }
    }
    return true;
}

static bool unpack_number(struct unpacking *in, const char *key, uint64_t number, GError **error)
{
    struct profile *profile = in->profile;
    if (g_str_equal(key, "start"))
        profile->start = (int64_t)number;
    else if (g_str_equal(key, "end"))
        profile->end = (int64_t)number;
    else if (g_str_equal(key, "period"))
        profile->period = (int64_t)number;
    else if (g_str_equal(key, "run"))
        profile->run = number;
    else if (g_str_equal(key, "sequence"))
        profile->sequence = number;
    for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
        struct table *table = schema_table(profile, id);
        if (!g_str_equal(key, schema[id].name))
            continue;
        if (!take_room(in, number, table->row_size, error))
            return false;
        table_grow(table, number);
    }
    return true;
}

/* A key that this build does not know is skipped, so a new column needs no new version. */
static bool unpack_entry(struct unpacking *in, GError **error)
{
    msgpack_object name;
    msgpack_object value;
    if (!next_scalar(in, &name) || name.type != MSGPACK_OBJECT_STR || !name.via.str.size ||
        !next_scalar(in, &value))
        return fail(error, "its MessagePack is malformed");
    g_autofree char *key = g_strndup(name.via.str.ptr, name.via.str.size);
    if (value.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return unpack_number(in, key, value.via.u64, error);
    if (value.type == MSGPACK_OBJECT_BIN)
        return unpack_bytes(in, key, value.via.bin, error);
    return fail(error, "%.40s has the wrong type", key);
}

static bool unpack_map(struct unpacking *in, GError **error)
{
    const uint8_t *head = (const uint8_t *)in->bytes;
    if (in->size < MAP_16_SIZE || head[0] != MAP_16)
        return fail(error, "it holds no MessagePack map");
    in->offset = MAP_16_SIZE;
    for (int left = head[1] << 8 | head[2]; left > 0; left--) {
        if (!unpack_entry(in, error))
            return false;
    }
    return in->offset == in->size || fail(error, "it goes on after its last column");
}

struct profile *columns_unpack(const char *bytes, size_t size, GError **error)
{
    AUTO(profile) profile = profile_new();
    struct unpacking in = {bytes, size, .profile = profile, .room = WINDOW_MAX_BYTES};
    if (!unpack_map(&in, error) || !profile_validate(profile, error))
        return NULL;
    return g_steal_pointer(&profile);
}

#include "runtime/hotspot/structs.h"

#define ROWS_MAX 8192
#define NAME_MAX_LENGTH 128

enum {
    FIELDS,
    FIELD_STRIDE,
    FIELD_TYPE,
    FIELD_NAME,
    FIELD_IS_STATIC,
    FIELD_OFFSET,
    FIELD_ADDRESS,
    TYPES,
    TYPE_STRIDE,
    TYPE_NAME,
    TYPE_SIZE,
    SYMBOLS,
};

const char *const structs_symbols[SYMBOLS] = {
    "gHotSpotVMStructs",
    "gHotSpotVMStructEntryArrayStride",
    "gHotSpotVMStructEntryTypeNameOffset",
    "gHotSpotVMStructEntryFieldNameOffset",
    "gHotSpotVMStructEntryIsStaticOffset",
    "gHotSpotVMStructEntryOffsetOffset",
    "gHotSpotVMStructEntryAddressOffset",
    "gHotSpotVMTypes",
    "gHotSpotVMTypeEntryArrayStride",
    "gHotSpotVMTypeEntryTypeNameOffset",
    "gHotSpotVMTypeEntrySizeOffset",
};
const size_t structs_symbol_count = SYMBOLS;

static char *name_at(struct target *target, uint64_t address)
{
    return target_string(target, target_pointer(target, address), NAME_MAX_LENGTH);
}

GHashTable *structs_read(struct target *target, const struct exports *exports, uint64_t bias)
{
    GHashTable *structs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t at[SYMBOLS];
    for (int i = 0; i < SYMBOLS; i++)
        at[i] = target_pointer(target, export_address(exports, i, bias));
    for (uint64_t i = 0, row = at[FIELDS]; i < ROWS_MAX; i++, row += at[FIELD_STRIDE]) {
        g_autofree char *type = name_at(target, row + at[FIELD_TYPE]);
        g_autofree char *name = name_at(target, row + at[FIELD_NAME]);
        if (!type || !name)
            break;
        bool is_static = target_number(target, row + at[FIELD_IS_STATIC], sizeof(int32_t));
        uint64_t value = target_pointer(target, row + at[is_static ? FIELD_ADDRESS : FIELD_OFFSET]);
        g_hash_table_insert(structs, g_strconcat(type, "::", name, NULL), GSIZE_TO_POINTER(value));
    }
    for (uint64_t i = 0, row = at[TYPES]; i < ROWS_MAX; i++, row += at[TYPE_STRIDE]) {
        char *type = name_at(target, row + at[TYPE_NAME]);
        if (!type)
            break;
        g_hash_table_insert(structs, type,
                            GSIZE_TO_POINTER(target_pointer(target, row + at[TYPE_SIZE])));
    }
    return structs;
}

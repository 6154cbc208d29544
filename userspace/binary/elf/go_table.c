#include "binary/elf/go_table.h"

#include "base/search.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MODULE_ROWS_WORD 17
#define MODULE_TEXT_WORD 22
#define MODULE_DATA_WORD_1_18 38
#define MODULE_DATA_WORD_1_20 40
#define MAX_INLINED 100
#define MAX_NAME 65536

struct table_header {
    uint32_t magic;
    uint16_t zero;
    uint8_t instruction_size;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text;
    /* From the header's own address. */
    uint64_t names;
    uint64_t units;
    uint64_t files;
    uint64_t values;
    uint64_t functions;
};

struct index_row {
    uint32_t entry; /* from `text` */
    uint32_t record;
};

/* The 32-bit words of a function's record. */
enum field {
    FIELD_NAME = 1,
    FIELD_STACK_DEPTHS = 4,
    FIELD_FILES,
    FIELD_LINES,
    FIELD_VALUE_TABLE_COUNT,
    FIELD_UNIT,
    FIELD_FIRST_LINE, /* from Go 1.20 on; then come the flags, and the other tables of values */
};

#define VALUE_TABLE_INLINING 2
#define DATA_INLINED_CALLS 3
#define NO_DATA UINT32_MAX

struct go_table {
    const struct elf_file *file;
    uint64_t address;
    uint64_t function_data; /* 0 if it was not found */
    struct table_header header;
};

static uint32_t word_at(const struct go_table *table, uint64_t address)
{
    uint32_t word = 0;
    elf_file_read(table->file, address, &word, sizeof word);
    return word;
}

/* Some linkers leave a pointer zero, and its value in the relocation alone. */
static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
    uint64_t pointer = 0;
    GElf_Rela relocation;
    const char *symbol;
    elf_file_read(file, address, &pointer, sizeof pointer);
    if (!pointer && elf_file_relocation(file, address, &relocation, &symbol))
        return relocation.r_addend;
    return pointer;
}

static const char *string_at(const struct go_table *table, uint64_t address)
{
    const uint8_t *text = elf_file_bytes(table->file, address, 1);
    const uint8_t *end = table->file->bytes + table->file->size;
    return text && memchr(text, 0, MIN(end - text, MAX_NAME)) ? (const char *)text : NULL;
}

static bool read_header(struct go_table *table, uint64_t address)
{
    const struct table_header *header = &table->header;
    table->address = address;
    return elf_file_read(table->file, address, &table->header, sizeof *header) &&
           (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) && header->zero == 0 &&
           header->pointer_size == 8 && header->instruction_size != 0 &&
           header->function_count < UINT32_MAX &&
           elf_file_bytes(table->file, address + header->functions,
                          (header->function_count + 1) * sizeof(struct index_row));
}

static bool find_header(struct go_table *table)
{
    struct section section;
    if (elf_file_find_section(table->file, ".gopclntab", &section) ||
        elf_file_find_section(table->file, ".data.rel.ro.gopclntab", &section))
        return read_header(table, section.header.sh_addr);
    /* An external linker merges the latter into its like. */
    if (!elf_file_find_section(table->file, ".go.buildinfo", &section) ||
        !elf_file_find_section(table->file, ".data.rel.ro", &section))
        return false;
    for (uint64_t at = 0; at < MIN(section.header.sh_size, table->file->size); at += 8)
        if (read_header(table, section.header.sh_addr + at))
            return true;
    return false;
}

/* The module's descriptor begins with the table's address, and then that of the names. */
static uint64_t find_module(const struct go_table *table)
{
    const struct elf_file *file = table->file;
    struct section section;
    if (elf_file_find_section(file, ".go.module", &section))
        return section.header.sh_addr;
    if (!elf_file_find_section(file, ".noptrdata", &section))
        return 0;
    /* Pointers may be in relocations alone, so it is first known by the length of its index. */
    for (uint64_t at = 0; at < MIN(section.header.sh_size, file->size); at += 8) {
        uint64_t module = section.header.sh_addr + at;
        uint64_t rows = 0;
        elf_file_read(file, module + MODULE_ROWS_WORD * sizeof rows, &rows, sizeof rows);
        if (rows == table->header.function_count + 1 && pointer_at(file, module) == table->address)
            return module;
    }
    return 0;
}

static struct go_table *find_table(const struct elf_file *file)
{
    struct go_table table = {.file = file};
    if (!find_header(&table))
        return NULL;
    /* From Go 1.26 on, only the module's descriptor says where the text starts. */
    uint64_t module = find_module(&table);
    table.header.text =
        pointer_at(file, module ? module + MODULE_TEXT_WORD * sizeof(uint64_t)
                                : table.address + offsetof(struct table_header, text));
    size_t word = table.header.magic == MAGIC_1_20 ? MODULE_DATA_WORD_1_20 : MODULE_DATA_WORD_1_18;
    table.function_data = module ? pointer_at(file, module + word * sizeof(uint64_t)) : 0;
    return table.header.text ? g_memdup2(&table, sizeof table) : NULL;
}

static uint32_t field_of(const struct go_function *function, unsigned field)
{
    return word_at(function->table, function->record + field * sizeof(uint32_t));
}

static unsigned flags_field(const struct go_table *table)
{
    return FIELD_FIRST_LINE + (table->header.magic == MAGIC_1_20);
}

static const char *name_at(const struct go_table *table, uint32_t offset)
{
    return string_at(table, table->address + table->header.names + offset);
}

bool go_function_at(struct elf_file *file, uint64_t index, struct go_function *function)
{
    const struct go_table *table = LAZY_GET(file->go_table, find_table(file));
    if (!table || index >= table->header.function_count)
        return false;
    uint64_t start = table->address + table->header.functions;
    struct index_row rows[2];
    if (!elf_file_read(file, start + index * sizeof *rows, rows, sizeof rows))
        return false;
    *function = (struct go_function){
        .table = table,
        .record = start + rows[0].record,
        .range = {table->header.text + rows[0].entry, table->header.text + rows[1].entry},
    };
    function->name = name_at(table, field_of(function, FIELD_NAME));
    function->flags = field_of(function, flags_field(table)) >> 8;
    return true;
}

bool go_find_function(struct elf_file *file, uint64_t address, struct go_function *function)
{
    const struct go_table *table = LAZY_GET(file->go_table, find_table(file));
    if (!table)
        return false;
    uint64_t index = table->address + table->header.functions;
    uint64_t past = FIRST_WHERE(
        i, table->header.function_count,
        table->header.text + word_at(table, index + i * sizeof(struct index_row)) > address);
    /* C code that Go's own linker took in has a row, but no tables and no useful name. */
    return past && go_function_at(file, past - 1, function) && function->name &&
           range_has(function->range, address) && field_of(function, FIELD_STACK_DEPTHS);
}

static uint32_t read_varint(const uint8_t **at, const uint8_t *end)
{
    uint32_t value = 0;
    for (int shift = 0; *at < end && shift < 32; shift += 7) {
        value |= (uint32_t)(**at & 0x7f) << shift;
        if (!(*(*at)++ & 0x80))
            break;
    }
    return value;
}

/* A table of values is pairs of a change in the value and the length for which it then holds. */
static bool value_at(const struct go_function *function, unsigned field, uint64_t address,
                     int32_t *value, struct range *range)
{
    const struct go_table *table = function->table;
    uint32_t offset = field_of(function, field);
    const uint8_t *at =
        elf_file_bytes(table->file, table->address + table->header.values + offset, 1);
    const uint8_t *end = table->file->bytes + table->file->size;
    uint32_t sum = -1;
    range->end = function->range.start;
    for (bool first = true; offset && at; first = false) {
        uint32_t change = read_varint(&at, end);
        if (change == 0 && !first)
            break;
        sum += -(change & 1) ^ (change >> 1);
        range->start = range->end;
        range->end += (uint64_t)read_varint(&at, end) * table->header.instruction_size;
        if (address < range->end) {
            *value = (int32_t)sum;
            return *value >= 0;
        }
    }
    return false;
}

bool go_stack_depth(const struct go_function *function, uint64_t address, int32_t *depth,
                    struct range *range)
{
    return value_at(function, FIELD_STACK_DEPTHS, address, depth, range);
}

static struct source_frame position_at(const struct go_function *function, uint64_t address)
{
    const struct go_table *table = function->table;
    int32_t file, line;
    struct range range;
    if (!value_at(function, FIELD_FILES, address, &file, &range) ||
        !value_at(function, FIELD_LINES, address, &line, &range))
        return (struct source_frame){0};
    uint64_t row = (uint64_t)field_of(function, FIELD_UNIT) + file;
    uint32_t name = word_at(table, table->address + table->header.units + row * sizeof name);
    return (struct source_frame){
        .file = string_at(table, table->address + table->header.files + name), .line = line};
}

/* The row of the inlined call that an address lies in: 0 if none, NO_DATA if it cannot be found. */
static uint64_t inlined_call_at(const struct go_function *function, uint64_t address)
{
    const struct go_table *table = function->table;
    unsigned tables = flags_field(table) + 1;
    uint32_t table_count = field_of(function, FIELD_VALUE_TABLE_COUNT);
    int32_t index;
    struct range range;
    if (table_count <= VALUE_TABLE_INLINING ||
        !value_at(function, tables + VALUE_TABLE_INLINING, address, &index, &range))
        return 0;
    uint32_t calls = field_of(function, tables + table_count + DATA_INLINED_CALLS);
    uint64_t row_size = table->header.magic == MAGIC_1_20 ? 16 : 20;
    return table->function_data && calls != NO_DATA
               ? table->function_data + calls + index * row_size
               : NO_DATA;
}

void go_source_frames(const struct go_function *function, uint64_t address, GArray *frames)
{
    const struct go_table *table = function->table;
    bool has_first_lines = table->header.magic == MAGIC_1_20;
    /* A row has the callee's name, and then an address whose position is that of the call. */
    for (uint64_t row; (row = inlined_call_at(function, address));) {
        uint64_t name = row + (has_first_lines ? 4 : 12);
        struct source_frame frame = position_at(function, address);
        frame.function = row == NO_DATA ? NULL : name_at(table, word_at(table, name));
        if (!frame.function || frames->len == MAX_INLINED) {
            g_array_set_size(frames, 0);
            return;
        }
        frame.function_line = has_first_lines ? word_at(table, name + 8) : 0;
        g_array_prepend_val(frames, frame);
        address = function->range.start + word_at(table, name + 4);
    }
    struct source_frame own = position_at(function, address);
    own.function_line = has_first_lines ? field_of(function, FIELD_FIRST_LINE) : 0;
    g_array_prepend_val(frames, own);
}

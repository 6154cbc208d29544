/* The names and lines of methods, and those that were inlined into compiled code. */
#include "base/search.h"
#include "runtime/bytes.h"
#include "runtime/hotspot/hotspot.h"

#define HAS_LINES 1
#define LONG_LINE_ROW 0xff
#define SCOPE_BYTES 16
/* From this version on, packed numbers have no zero byte. */
#define FIRST_WITHOUT_ZEROS 20

static struct script_category compiled = {"Java", "Compiled"};

/* UNSIGNED5: a low byte ends the number, and each high one is worth 64 times the one before. */
static uint32_t next_number(const struct hotspot *jvm, struct bytes *bytes)
{
    uint32_t excluded = jvm->at.major_version >= FIRST_WITHOUT_ZEROS;
    uint32_t sum = 0;
    for (int shift = 0; shift <= 24; shift += 6) {
        uint32_t byte = bytes_next(bytes);
        sum += (byte - excluded) << shift;
        if (byte < 192)
            break;
    }
    return sum;
}

static char *read_symbol(const struct hotspot *jvm, uint64_t symbol)
{
    uint64_t length = target_number(jvm->target, symbol + jvm->at.symbol_length, 2);
    return length ? target_copy(jvm->target, symbol + jvm->at.symbol_body, length) : NULL;
}

static char *read_pool_symbol(const struct hotspot *jvm, uint64_t pool, uint64_t index_address)
{
    uint64_t index = target_number(jvm->target, index_address, 2);
    return index
               ? read_symbol(jvm, target_pointer(jvm->target, pool + jvm->at.pool_size + 8 * index))
               : NULL;
}

static void add_lines(const struct hotspot *jvm, struct script_function *function, uint64_t start,
                      uint64_t end)
{
    g_autofree uint8_t *copy = target_copy(jvm->target, start, end - start);
    struct bytes table = {copy, copy ? copy + (end - start) : NULL};
    uint32_t offset = 0;
    uint32_t line = 0;
    for (uint8_t row; (row = bytes_next(&table));) {
        offset += row == LONG_LINE_ROW ? unzigzag(next_number(jvm, &table)) : row >> 3;
        line += row == LONG_LINE_ROW ? unzigzag(next_number(jvm, &table)) : row & 7;
        script_function_add_line(function, offset, line);
    }
    function->line = script_function_line(function, 0);
}

struct script_function *hotspot_method(struct hotspot *jvm, uint64_t method, uint64_t key)
{
    struct target *target = jvm->target;
    const struct hotspot_layout *layout = &jvm->layout;
    struct script_function *function = memo_function(&jvm->memo, key);
    struct runtime_work work;
    if (function ||
        !hotspot_identify_method(&(struct stack_memory){.target = target}, layout, &work, method))
        return function;
    function = memo_function(&jvm->memo, work.note.key);
    if (key && key != work.note.key)
        return NULL;
    if (function)
        return function;
    uint64_t constant = work.other - layout->constant_size;
    uint64_t pool = work_word(&work, layout->constant_pool);
    uint64_t holder = target_pointer(target, pool + layout->pool_holder);
    g_autofree char *class = read_symbol(jvm, target_pointer(target, holder + layout->class_name));
    g_autofree char *name = read_pool_symbol(jvm, pool, constant + layout->constant_name);
    g_autofree char *file = read_pool_symbol(jvm, pool, pool + jvm->at.pool_source);
    if (!class || !name)
        return NULL;
    /* A hidden class, such as a lambda's, ends in an address that differs in each run. */
    *(strstr(class, "+0x") ?: strchr(class, '\0')) = '\0';
    g_autofree char *whole = g_strconcat(g_strdelimit(class, "/", '.'), ".", name, NULL);
    function = script_function_new(whole, file, 0);
    if (work_word(&work, jvm->at.constant_flags) & HAS_LINES)
        add_lines(jvm, function, work.other + work.frame,
                  constant + 8UL * (uint32_t)work_word(&work, jvm->at.constant_total_size));
    return memo_add_function(&jvm->memo, work.note.key, function);
}

/* The parts of an nmethod that say where its code came from. */
struct debug_data {
    uint64_t places;
    uint64_t places_end;
    uint64_t scopes;
    uint64_t metadata;
};

static struct debug_data find_debug_data(const struct hotspot *jvm, uint64_t blob,
                                         const struct runtime_work *header)
{
    const struct hotspot_offsets *at = &jvm->at;
    uint32_t places = work_word(header, at->places);
    if (!at->immutable_data)
        return (struct debug_data){
            blob + places, blob + (uint32_t)work_word(header, at->places_end),
            work_word(header, at->scopes), blob + (uint32_t)work_word(header, at->metadata)};
    uint64_t data = work_word(header, at->immutable_data);
    uint64_t scopes = data + (uint32_t)work_word(header, at->scopes);
    return (struct debug_data){data + places, scopes, scopes,
                               work_word(header, at->mutable_data) +
                                   (uint32_t)work_word(header, at->relocation_size)};
}

/* A place describes the code that ends at it. Returns the offset of its innermost scope, or 0. */
static uint32_t find_scope(const struct hotspot *jvm, struct debug_data data, uint64_t offset)
{
    const struct hotspot_offsets *at = &jvm->at;
    uint64_t count = (data.places_end - data.places) / at->place_size;
    uint64_t offsets = data.places + at->place_offset;
    uint64_t place = FIRST_WHERE(
        i, count,
        (int32_t)target_number(jvm->target, offsets + i * at->place_size, 4) > (int64_t)offset);
    uint64_t scope = data.places + place * at->place_size + at->place_scope;
    return place < count ? target_number(jvm->target, scope, 4) : 0;
}

bool hotspot_read_compiled(struct hotspot *jvm, const struct frame_note *note, struct site *site)
{
    uint64_t blob = note->words[0];
    struct runtime_work header;
    if (!target_read(jvm->target, blob, header.bytes, jvm->layout.nmethod_size) ||
        key_mix(key_mix(0, blob), (uint32_t)work_word(&header, jvm->layout.nmethod_compile_id)) !=
            note->key)
        return false;
    struct debug_data data = find_debug_data(jvm, blob, &header);
    uint64_t own = work_word(&header, jvm->at.method);
    uint64_t method = 0;
    /* A scope is the offset of its caller's, its method's number, and its bytecode plus one. */
    for (uint32_t scope = find_scope(jvm, data, note->words[1]); scope;) {
        uint8_t packed[SCOPE_BYTES] = {0};
        struct bytes bytes = {packed, packed + sizeof packed};
        target_read(jvm->target, data.scopes + scope, packed, sizeof packed);
        scope = next_number(jvm, &bytes);
        method = target_pointer(jvm->target, data.metadata + 8UL * (next_number(jvm, &bytes) - 1));
        uint32_t bytecode = next_number(jvm, &bytes);
        struct script_function *function = hotspot_method(jvm, method, 0);
        if (!function ||
            !site_push(site, function, script_function_line(function, bytecode - (bytecode > 0)),
                       &compiled)) {
            method = 0;
            break;
        }
    }
    struct site alone = {0};
    if (!site_push(&alone, hotspot_method(jvm, own, 0), 0, &compiled))
        method = 0;
    else if (!memo_site(&jvm->memo, note->key))
        memo_add_site(&jvm->memo, note->key, &alone);
    if (!method || method != own)
        *site = alone;
    return site->count;
}

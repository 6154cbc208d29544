/* From a place in V8's bytecode or machine code to functions and lines. */
#include "runtime/v8/v8.h"

/* The same in every version that cprof reads, though not all of them say so. */
#define SHARED_CODE 8
#define WRAPPER_SHARED 8
#define STREAM_CODE 8
#define CODE_STREAM 32
#define CODE_START 40
#define STREAM_ALIGNMENT 16
#define INLINING_SIZE 16
#define WEAK_BIT 2
#define CODE_BYTES_MAX (1 << 20)
/* The first two bytecodes widen the operands of the next. */
#define LAST_PREFIX 1

static struct script_category interpreted = {"JavaScript", "Interpreter"};
static struct script_category baseline = {"JavaScript", "Baseline"};
static struct script_category optimized = {"JavaScript", "Optimized"};

static uint8_t *copy_array(const struct v8 *v8, uint64_t array, struct bytes *bytes)
{
    uint32_t length = v8_integer(v8, array, v8->is.array_length);
    uint8_t *copy = v8_type(v8, array) >= v8->is.first_other_type
                        ? target_copy(v8->target, array - V8_TAG + v8->is.array_data, length)
                        : NULL;
    *bytes = (struct bytes){copy, copy ? copy + length : NULL};
    return copy;
}

/* The table holds changes of the offset in the code and of the position, in turn. */
static uint64_t find_position(const struct v8 *v8, uint64_t table, int64_t wanted)
{
    struct bytes bytes;
    G_GNUC_UNUSED g_autofree uint8_t *copy = copy_array(v8, table, &bytes);
    uint64_t position = 0;
    for (uint64_t offset = 0, rows = 0; bytes_left(&bytes); rows++) {
        /* Its sign only marks statements. */
        offset += bytes_varint(&bytes, 7) >> 1;
        if (rows && (int64_t)offset - 1 > wanted)
            break;
        position += unzigzag(bytes_varint(&bytes, 7));
    }
    return position;
}

/* A position is a flag, 30 bits of offset in the script and 16 for the inlining, each plus one. */
static int64_t script_offset(uint64_t position)
{
    return position & 1 ? -1 : (int64_t)(position >> 1 & 0x3fffffff) - 1;
}

static int64_t inlining_of(uint64_t position)
{
    return (int64_t)(position >> 31 & 0xffff) - 1;
}

static bool push(struct v8 *v8, struct site *site, uint64_t shared, uint64_t position,
                 struct script_category *category)
{
    return site_push(site, v8_function(v8, shared), v8_line(v8, shared, script_offset(position)),
                     category);
}

static uint64_t bytecode_of(const struct v8 *v8, uint64_t shared)
{
    uint64_t data = v8_field(v8, shared, SHARED_CODE);
    if (v8_type(v8, data) == v8->is.code_type)
        data = v8_field(v8, data, v8->is.code_data);
    return v8_type(v8, data) == v8->is.kernel.bytecode_type ? data : 0;
}

/* A table of bytecode counts from -1, the function's entry. */
static bool push_bytecode(struct v8 *v8, struct site *site, uint64_t shared, int64_t offset,
                          struct script_category *category)
{
    uint64_t table = v8_field(v8, bytecode_of(v8, shared), v8->is.bytecode_positions);
    return push(v8, site, shared, find_position(v8, table, offset), category);
}

bool v8_read_interpreted(struct v8 *v8, const struct frame_note *note, struct site *site)
{
    int64_t offset = (int64_t)note->offset + V8_TAG - v8->is.bytecode_data;
    return push_bytecode(v8, site, note->words[0], offset, &interpreted);
}

/* Baseline code lists the size of its prologue, then of each bytecode's machine code. */
static bool push_baseline(struct v8 *v8, struct site *site, uint64_t shared, uint64_t code,
                          uint64_t wanted)
{
    const struct v8_constants *is = &v8->is;
    uint64_t bytecode = bytecode_of(v8, shared);
    if (v8_field(v8, code, is->code_data) != bytecode)
        return false;
    if (!is->bytecode_sizes)
        return push(v8, site, shared, 0, &baseline);
    struct bytes sizes;
    G_GNUC_UNUSED g_autofree uint8_t *copy =
        copy_array(v8, v8_field(v8, code, is->code_positions), &sizes);
    uint64_t end = bytes_varint(&sizes, 7);
    int64_t offset = 0;
    while (bytes_left(&sizes) && (end += bytes_varint(&sizes, 7)) <= wanted) {
        uint64_t pair =
            target_number(v8->target, bytecode - V8_TAG + is->bytecode_data + offset, 2);
        uint64_t first = pair & 0xff;
        uint64_t row = first > LAST_PREFIX ? first : (first + 1) * is->bytecode_count + (pair >> 8);
        offset += (int64_t)target_number(v8->target, is->bytecode_sizes + row, 1) +
                  (first <= LAST_PREFIX);
    }
    return push_bytecode(v8, site, shared, offset, &baseline);
}

static uint64_t element(const struct v8 *v8, uint64_t array, int64_t index)
{
    return v8_field(v8, array, v8->is.array_data + index * (int64_t)sizeof(uint64_t)) & ~WEAK_BIT;
}

static uint64_t unwrap(const struct v8 *v8, uint64_t shared)
{
    return v8_type(v8, shared) == v8->is.shared_type ? shared
                                                     : v8_field(v8, shared, WRAPPER_SHARED);
}

static bool push_optimized(struct v8 *v8, struct site *site, uint64_t shared, uint64_t code,
                           uint64_t offset)
{
    const struct v8_constants *is = &v8->is;
    uint64_t data = v8_field(v8, code, is->code_data);
    if (unwrap(v8, element(v8, data, is->data_shared)) != shared)
        return false;
    uint64_t position = find_position(v8, v8_field(v8, code, is->code_positions), (int64_t)offset);
    uint64_t inlinings = element(v8, data, is->data_inlinings);
    /* Each inlining is the position of its call and the number of its function. */
    while (inlining_of(position) >= 0) {
        int64_t row = is->array_data + inlining_of(position) * INLINING_SIZE;
        int32_t literal = (int32_t)v8_field(v8, inlinings, row + 8);
        uint64_t inlined =
            literal < 0 ? shared
                        : unwrap(v8, element(v8, element(v8, data, is->data_literals), literal));
        if (!push(v8, site, inlined, position, &optimized))
            return false;
        position = v8_field(v8, inlinings, row);
    }
    return push(v8, site, shared, position, &optimized);
}

/* Machine code follows a header that points to its Code object, which points back. */
static uint64_t find_code(const struct v8 *v8, uint64_t address)
{
    for (uint64_t at = address - address % STREAM_ALIGNMENT; address - at < CODE_BYTES_MAX;
         at -= STREAM_ALIGNMENT) {
        uint64_t header[2];
        if (!target_read(v8->target, at, header, sizeof header))
            return 0;
        uint64_t code = header[STREAM_CODE / sizeof *header];
        if (header[0] % 8 == V8_TAG && code % 8 == V8_TAG && !((header[0] | code) >> 48) &&
            v8_field(v8, code, CODE_STREAM) == at + V8_TAG)
            return code;
    }
    return 0;
}

bool v8_read_compiled(struct v8 *v8, const struct frame_note *note, struct site *site)
{
    uint64_t shared = note->words[0];
    uint64_t address = note->words[1];
    if (target_pointer(v8->target, address + 1 - sizeof(uint64_t)) != note->words[2])
        return false;
    uint64_t code = find_code(v8, address);
    if (!code)
        return false;
    uint64_t offset = address - v8_field(v8, code, CODE_START);
    int32_t kind = (int32_t)v8_field(v8, code, v8->is.code_flags) & v8->is.kind_mask;
    if (kind == v8->is.kind_baseline)
        return push_baseline(v8, site, shared, code, offset);
    return kind > v8->is.kind_baseline && push_optimized(v8, site, shared, code, offset);
}

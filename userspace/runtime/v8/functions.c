/* The names, scripts and lines of V8's functions. */
#include "runtime/v8/v8.h"

#define WORD 8
#define NAME_LETTERS_MAX 1024
#define SOURCE_LETTERS_MAX (64 << 20)
#define STRING_PIECES_MAX 4096
#define PIECE_LETTERS 16384
/* With more, a scope keeps the names of its variables in one table. */
#define SCOPE_LISTED_NAMES_MAX 74
#define STRING_IS_UNCACHED 0x10
/* Where the position of a function stands in a scope that has it in its fixed part. */
#define SCOPE_POSITION_INDEX 3

int v8_type(const struct v8 *v8, uint64_t object)
{
    uint64_t map = (object & 3) == V8_TAG ? v8_field(v8, object, 0) : 0;
    return map & V8_TAG ? (uint16_t)v8_field(v8, map, v8->is.kernel.map_type) : -1;
}

uint64_t v8_key(const struct v8 *v8, uint64_t shared)
{
    const struct v8_layout *layout = &v8->is.kernel;
    if (v8_type(v8, shared) != v8->is.shared_type)
        return 0;
    uint64_t script = v8_field(v8, shared, layout->shared_script);
    return v8_function_key(shared,
                           target_number(v8->target, shared - V8_TAG + V8_SHARED_NUMBER(layout), 4),
                           v8_field(v8, script, V8_SCRIPT_NUMBER(layout)));
}

static uint32_t string_length(const struct v8 *v8, uint64_t string)
{
    int type = v8_type(v8, string);
    return type >= 0 && type < v8->is.first_other_type
               ? target_number(v8->target, string - V8_TAG + v8->is.string_length, 4)
               : 0;
}

/* Follows a string to the flat piece that holds letter `at`, and copies some of it. */
static uint32_t read_piece(const struct v8 *v8, uint64_t string, uint32_t at, uint32_t count,
                           gunichar2 *letters)
{
    const struct v8_constants *is = &v8->is;
    for (int depth = 0; depth < STRING_PIECES_MAX && at < string_length(v8, string); depth++) {
        int type = v8_type(v8, string);
        int form = type & is->string_form_mask;
        count = MIN(count, string_length(v8, string) - at);
        uint64_t first = v8_field(v8, string, is->string_first);
        if (form == is->form_joined && at >= string_length(v8, first)) {
            at -= string_length(v8, first);
            string = v8_field(v8, string, is->string_second);
        } else if (form != is->form_flat && form != is->form_external) {
            at += form == is->form_sliced ? v8_integer(v8, string, is->string_offset) : 0;
            string = first;
        } else {
            /* An external string keeps the address of its letters, or else its resource does. */
            uint64_t data = form == is->form_flat       ? string - V8_TAG + is->string_data
                            : type & STRING_IS_UNCACHED ? target_pointer(v8->target, first + WORD)
                                                        : v8_field(v8, string, is->string_second);
            size_t width = type & is->string_is_narrow ? 1 : 2;
            if (!target_read(v8->target, data + at * width, letters, count * width))
                return 0;
            for (uint32_t i = count; width == 1 && i-- > 0;)
                letters[i] = ((const uint8_t *)letters)[i];
            return count;
        }
    }
    return 0;
}

/* NULL for an empty string, and for what is none. */
static char *read_name(const struct v8 *v8, uint64_t string)
{
    gunichar2 letters[NAME_LETTERS_MAX];
    uint32_t count = 0;
    for (uint32_t got = 1; got && count < NAME_LETTERS_MAX; count += got)
        got = read_piece(v8, string, count, NAME_LETTERS_MAX - count, letters + count);
    return count ? script_text(letters, count, sizeof *letters) : NULL;
}

static struct script_function *read_script(const struct v8 *v8, uint64_t script)
{
    g_autofree char *name = read_name(v8, v8_field(v8, script, v8->is.script_name));
    struct script_function *whole = script_function_new("", name, 0);
    uint64_t source = v8_field(v8, script, v8->is.script_source);
    /* The field after its name says at which line it begins. */
    uint32_t line = 1 + v8_integer(v8, script, v8->is.script_name + WORD);
    script_function_add_line(whole, 0, line);
    gunichar2 letters[PIECE_LETTERS];
    for (uint32_t pieces = 0, got = 1;
         got && whole->code_size < SOURCE_LETTERS_MAX && pieces < STRING_PIECES_MAX; pieces++) {
        got = read_piece(v8, source, whole->code_size, PIECE_LETTERS, letters);
        for (uint32_t i = 0; i < got; i++) {
            if (letters[i] == '\n')
                script_function_add_line(whole, whole->code_size + i + 1, ++line);
        }
        whole->code_size += got;
    }
    return whole;
}

static const struct script_function *script_of(struct v8 *v8, uint64_t shared)
{
    uint64_t script = v8_field(v8, shared, v8->is.kernel.shared_script);
    if (v8_type(v8, script) != v8->is.script_type)
        return NULL;
    void *key = GSIZE_TO_POINTER(
        key_mix(key_mix(0, script), v8_field(v8, script, V8_SCRIPT_NUMBER(&v8->is.kernel))));
    struct script_function *whole = g_hash_table_lookup(v8->scripts, key);
    if (!whole)
        g_hash_table_insert(v8->scripts, key, whole = read_script(v8, script));
    return whole;
}

uint32_t v8_line(struct v8 *v8, uint64_t shared, int64_t position)
{
    const struct script_function *whole = script_of(v8, shared);
    return whole && position >= 0 && position <= whole->code_size
               ? script_function_line(whole, position)
               : 0;
}

/* After its variables, a scope has the function's name, a number, and perhaps an inferred name. */
static char *read_scope(const struct v8 *v8, uint64_t scope, int32_t *position)
{
    const struct v8_constants *is = &v8->is;
    int64_t locals = v8_integer(v8, scope, WORD * (1L + is->scope_local_count));
    int64_t names = locals > SCOPE_LISTED_NAMES_MAX ? 1 : locals;
    int64_t at = WORD * (1 + is->scope_first_local + names + locals);
    uint64_t inferred = v8_field(v8, scope, at + 2L * WORD);
    *position = v8_integer(v8, scope,
                           is->scope_first_local > SCOPE_POSITION_INDEX
                               ? WORD * (1L + SCOPE_POSITION_INDEX)
                               : at + (int64_t)(2 + (inferred & V8_TAG)) * WORD);
    return read_name(v8, v8_field(v8, scope, at)) ?: read_name(v8, inferred);
}

struct script_function *v8_function(struct v8 *v8, uint64_t shared)
{
    uint64_t key = v8_key(v8, shared);
    struct script_function *known = memo_function(&v8->memo, key);
    const struct script_function *script = key && !known ? script_of(v8, shared) : NULL;
    if (!script)
        return known;
    int32_t position = -1;
    uint64_t holder = v8_field(v8, shared, v8->is.shared_name);
    g_autofree char *name = v8_type(v8, holder) == v8->is.scope_type
                                ? read_scope(v8, holder, &position)
                                : read_name(v8, holder);
    return memo_add_function(
        &v8->memo, key,
        script_function_new(name ?: "(anonymous)", script->file, v8_line(v8, shared, position)));
}

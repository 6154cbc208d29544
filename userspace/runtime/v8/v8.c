/* Node.js 20, 22 and 24, through V8's post-mortem metadata. */
#include "runtime/v8/v8.h"

#include "runtime/runtime.h"

#define SCRIPTS_MAX 2048
#define BYTECODE_SCALES 3
/* Node.js 20 does not say how many kinds of function there are. */
#define FUNCTION_TYPES_IN_11 15

enum {
    SYMBOL_MAJOR,
    SYMBOL_MINOR,
    SYMBOL_BYTECODE_SIZES,
    SYMBOL_CONSTANTS,
};

static const struct {
    size_t offset;
    const char *names;
} constants[] = {
#define X(field, names) {offsetof(struct v8_constants, field), names},
    V8_CONSTANTS(X)
#undef X
};

/* The offsets that the metadata lacks. */
static const struct version {
    uint32_t major, minor;
    int32_t bytecode_positions, code_data, code_positions, code_flags;
} versions[] = {
    {11, 3, 32, 16, 24, 48},
    {12, 4, 24, 8, 16, 48},
    {13, 6, 24, 8, 16, 52},
};

static struct script_category any_tier = {"JavaScript"};

static struct exports *find_symbols(const struct runtime_file *file)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup("_ZN2v88internal7Version6major_E"));
    g_ptr_array_add(names, g_strdup("_ZN2v88internal7Version6minor_E"));
    g_ptr_array_add(names, g_strdup("_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"));
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        g_auto(GStrv) choices = g_strsplit(constants[i].names, " ", -1);
        for (char **name = choices; *name; name++)
            g_ptr_array_add(names, g_strconcat("v8dbg_", *name, NULL));
    }
    return binary_find_exports(file->reader, file->binary, (const char *const *)names->pdata,
                               names->len, EXPORTS_AND_SYMTAB);
}

static bool fill_constants(struct v8_constants *is, const struct export *export, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        const struct export *found = NULL;
        for (const char *name = constants[i].names; name; name = strchr(name + 1, ' '), export ++)
            found = found ?: export->is_found ? export : NULL;
        if (found)
            *(int32_t *)((char *)is + constants[i].offset) = (int32_t)found->value;
        else if (constants[i].offset != offsetof(struct v8_layout, last_function_type))
            return fail(error, "its metadata lacks %s", constants[i].names);
    }
    if (!is->kernel.last_function_type)
        is->kernel.last_function_type = is->kernel.first_function_type + FUNCTION_TYPES_IN_11 - 1;
    return is->integer_shift == 31 || fail(error, "cprof does not read compressed pointers");
}

static void *study(const struct runtime_file *file, GError **error)
{
    g_autofree struct exports *exports = find_symbols(file);
    if (!exports)
        return NULL;
    uint32_t major = exports->each[SYMBOL_MAJOR].value;
    uint32_t minor = exports->each[SYMBOL_MINOR].value;
    for (const struct version *row = versions; row < versions + G_N_ELEMENTS(versions); row++) {
        if (row->major != major || row->minor != minor)
            continue;
        struct v8_constants is = {
            .bytecode_positions = row->bytecode_positions,
            .code_data = row->code_data,
            .code_positions = row->code_positions,
            .code_flags = row->code_flags,
            .bytecode_count = exports->each[SYMBOL_BYTECODE_SIZES].size / BYTECODE_SCALES,
            .bytecode_sizes = exports->each[SYMBOL_BYTECODE_SIZES].address,
        };
        return fill_constants(&is, &exports->each[SYMBOL_CONSTANTS], error)
                   ? g_memdup2(&is, sizeof is)
                   : NULL;
    }
    fail(error, "cprof reads 20, 22 and 24, and this one has V8 %u.%u", major, minor);
    return NULL;
}

static void *attach(struct target *target, const void *studied, uint64_t bias, GError **error)
{
    struct v8 *v8 = g_new(struct v8, 1);
    *v8 = (struct v8){target, *(const struct v8_constants *)studied,
                      .scripts = g_hash_table_new_full(NULL, NULL, NULL, script_function_free)};
    v8->is.bytecode_sizes += v8->is.bytecode_sizes ? bias : 0;
    memo_init(&v8->memo);
    target_publish(target, RUNTIME_V8, &v8->is.kernel, sizeof v8->is.kernel);
    return v8;
}

static void detach(void *state)
{
    struct v8 *v8 = state;
    memo_clear(&v8->memo);
    g_hash_table_unref(v8->scripts);
    g_free(v8);
}

static bool lies_in_generated_code(const struct v8 *v8, uint64_t address)
{
    const struct mapping *mapping = address_space_find(v8->target->process->space, address);
    return mapping && !mapping->backing;
}

static const struct site *find_site(struct v8 *v8, const struct frame_note *note, bool is_compiled,
                                    struct site *read)
{
    bool is_interpreted = !is_compiled && note->kind == V8_HAS_BYTECODE_OFFSET;
    uint64_t key = key_mix(note->key, is_compiled      ? key_mix(note->words[1], note->words[2])
                                      : is_interpreted ? note->offset
                                                       : UINT64_MAX);
    const struct site *site = memo_site(&v8->memo, key);
    if (site)
        return site;
    read->count = 0;
    if (v8_key(v8, note->words[0]) != note->key) {
        site_push(read, memo_function(&v8->memo, note->key), 0, &any_tier);
        return read;
    }
    if (!(is_compiled ? v8_read_compiled(v8, note, read)
                      : is_interpreted && v8_read_interpreted(v8, note, read))) {
        read->count = 0;
        site_push(read, v8_function(v8, note->words[0]), 0, &any_tier);
    }
    return memo_add_site(&v8->memo, key, read);
}

static void add_note(struct v8 *v8, struct runtime_stack *stack, const struct frame_note *note)
{
    uint32_t native = runtime_stack_find(stack, note->sp);
    bool is_generated = native < stack->frame_count && stack->states[native] == NATIVE_GENERATED;
    bool is_compiled = is_generated || (native == 0 && lies_in_generated_code(v8, note->words[1]));
    /* Many of V8's own routines have no frame. One that was interrupted is the function's callee.
     */
    bool replaces = is_generated || (note->kind == V8_HAS_BYTECODE_OFFSET && native > 0);
    struct site read;
    site_add_frames(find_site(v8, note, is_compiled, &read), stack, native,
                    replaces ? SCRIPT_REPLACES_NATIVE : SCRIPT_CALLS_NATIVE);
}

static void add_frames(void *state, struct runtime_stack *stack)
{
    struct v8 *v8 = state;
    if (memo_trim(&v8->memo) || g_hash_table_size(v8->scripts) > SCRIPTS_MAX)
        g_hash_table_remove_all(v8->scripts);
    for (uint32_t i = 0; i < stack->note_count; i++) {
        if (stack->notes[i].runtime == RUNTIME_V8)
            add_note(v8, stack, &stack->notes[i]);
    }
}

const struct runtime v8_runtime = {
    .name = "Node.js",
    .mark = "v8dbg_SmiTag",
    .library = "libnode",
    .study = study,
    .attach = attach,
    .detach = detach,
    .add_frames = add_frames,
};

/* CPython 3.11 to 3.14. The kernel side does all the reading: see bpf/runtimes/python_reader.h. */
#include "bpf/runtimes/python.h"

#include "runtime/bytes.h"
#include "runtime/memo.h"
#include "runtime/runtime.h"

#define OLDEST_MINOR 11
#define NEWEST_MINOR 14
#define INSTRUCTION_SIZE 2

enum {
    SYMBOL_VERSION,
    SYMBOL_RUNTIME,
    SYMBOL_CODE_TYPE,
    SYMBOLS,
};

/*
 * In the order of struct python_layout. For 3.11 and 3.12 these are the offsets themselves. Later
 * versions describe themselves at the start of _PyRuntime, and these say where each offset stands.
 */
static const struct python_layout layouts[] = {
    {40, 0, 11, 0, 16, 8, 152, 56, 48, 32, 56, 69, 112, 128, 136, 72, 184, 48},
    {40, 0, 12, 0, 72, 8, 136, 56, 8, 0, 56, 70, 112, 128, 136, 68, 192, 40},
    {40, 0, 13, 64, 72, 168, 192, 184, 232, 240, 248, 264, 280, 296, 304, 312, 344, 560},
    {40, 0, 14, 64, 72, 192, 216, 208, 256, 264, 272, 288, 320, 336, 344, 352, 384, 640},
};

#define DESCRIPTION_MARK "xdebugpy"
#define DESCRIPTION_IS_FREE_THREADED 16

struct python {
    struct target *target;
    struct memo memo;
    struct script_function *unknown;
};

static struct script_category category = {"Python"};

static void *study(const struct runtime_file *file, GError **error)
{
    static const char *const names[SYMBOLS] = {"Py_Version", "_PyRuntime", "PyCode_Type"};
    g_autofree struct exports *exports =
        binary_find_exports(file->reader, file->binary, names, SYMBOLS, EXPORTS_DYNAMIC);
    if (!exports)
        return NULL;
    unsigned version = exports->each[SYMBOL_VERSION].value >> 16;
    if (version >= (3 << 8) + OLDEST_MINOR && version <= (3 << 8) + NEWEST_MINOR)
        return g_steal_pointer(&exports);
    g_autofree char *name = g_strdup_printf("version %u.%u", version >> 8, version & 0xff);
    fail(error, "cprof reads 3.%d to 3.%d, and this is %s", OLDEST_MINOR, NEWEST_MINOR,
         version ? name : "older");
    return NULL;
}

static bool read_description(struct target *target, uint64_t runtime, struct python_layout *layout,
                             GError **error)
{
    char mark[sizeof DESCRIPTION_MARK] = "";
    if (!target_read(target, runtime, mark, sizeof mark - 1) ||
        !g_str_equal(mark, DESCRIPTION_MARK))
        return false;
    if (target_pointer(target, runtime + DESCRIPTION_IS_FREE_THREADED))
        return fail(error, "cprof does not read free-threaded builds");
    layout->interpreters = target_pointer(target, runtime + layout->interpreters);
    for (size_t at = offsetof(struct python_layout, interpreter_next);
         at <= offsetof(struct python_layout, string_size); at += sizeof(uint32_t)) {
        uint32_t *field = (uint32_t *)((char *)layout + at);
        *field = target_pointer(target, runtime + *field);
    }
    return true;
}

static void *attach(struct target *target, const void *studied, uint64_t bias, GError **error)
{
    const struct exports *exports = studied;
    uint64_t runtime = export_address(exports, SYMBOL_RUNTIME, bias);
    struct python_layout layout =
        layouts[(exports->each[SYMBOL_VERSION].value >> 16 & 0xff) - OLDEST_MINOR];
    if (layout.minor_version >= 13 && !read_description(target, runtime, &layout, error))
        return NULL;
    layout.interpreters += runtime;
    layout.code_type = export_address(exports, SYMBOL_CODE_TYPE, bias);
    target_publish(target, RUNTIME_PYTHON, &layout, sizeof layout);
    struct python *python = g_new(struct python, 1);
    *python = (struct python){target, .unknown = script_function_new("[Python]", NULL, 0)};
    memo_init(&python->memo);
    return python;
}

static void detach(void *state)
{
    struct python *python = state;
    memo_clear(&python->memo);
    script_function_free(python->unknown);
    g_free(python);
}

/* Each entry begins with a byte that has its top bit set, and holds its form and length. */
static void add_lines(struct script_function *function, struct bytes table)
{
    enum {
        FORM_SAME_LINE = 10, /* the next two add one and two lines */
        FORM_NO_COLUMNS = 13,
        FORM_LONG,
    };
    uint32_t offset = 0;
    uint32_t line = 0;
    while (bytes_left(&table)) {
        uint8_t head = bytes_next(&table);
        int form = head >> 3 & 15;
        uint32_t change =
            form > FORM_SAME_LINE && form < FORM_NO_COLUMNS ? form - FORM_SAME_LINE : 0;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG) {
            uint32_t number = bytes_varint(&table, 6);
            change = number & 1 ? -(number >> 1) : number >> 1;
        }
        line += change;
        if (change)
            script_function_add_line(function, offset, line);
        offset += ((head & 7) + 1) * INSTRUCTION_SIZE;
        while (bytes_left(&table) && *table.next < 0x80)
            table.next++;
    }
    function->code_size = offset;
}

static char *text_of(const struct attachment *string)
{
    size_t letter = MAX(string->detail / PYTHON_PARTS, 1);
    return script_text(string + 1, string->size / letter, letter);
}

static void take(void *state, struct attachments attachments, const struct tag_sink *tags)
{
    struct python *python = state;
    const struct attachment *parts[PYTHON_PARTS] = {0};
    memo_trim(&python->memo);
    for (const struct attachment *next; (next = attachments_next(&attachments, RUNTIME_PYTHON));) {
        parts[next->detail % PYTHON_PARTS] = next;
        const struct attachment *lines = parts[PYTHON_LINES];
        if (next != parts[PYTHON_NAME] || !lines || !parts[PYTHON_FILE] ||
            memo_function(&python->memo, next->key))
            continue;
        g_autofree char *name = text_of(next);
        g_autofree char *file = text_of(parts[PYTHON_FILE]);
        const uint8_t *table = (const uint8_t *)(lines + 1);
        add_lines(memo_add_function(&python->memo, next->key, script_function_new(name, file, 0)),
                  (struct bytes){table, table + lines->size});
    }
}

static struct script_frame frame_of(struct python *python, const struct frame_note *note)
{
    struct script_function *function = memo_function(&python->memo, note->key);
    if (!function) {
        target_ask_again(python->target, note->key);
        return (struct script_frame){python->unknown, &category};
    }
    /* Its table counts from the first line. */
    function->line = note->words[0];
    uint32_t offset = MAX((int32_t)note->offset, 0);
    uint32_t line = function->line + script_function_line(function, offset);
    return (struct script_frame){function, &category, offset < function->code_size ? line : 0};
}

static void add_frames(void *state, struct runtime_stack *stack)
{
    uint32_t placed = stack->added_count;
    for (const struct frame_note *note = stack->notes; note < stack->notes + stack->note_count;
         note++) {
        if (note->runtime != RUNTIME_PYTHON)
            continue;
        if (note->kind == PYTHON_FRAME) {
            struct script_frame frame = frame_of(state, note);
            frame.native = stack->frame_count;
            frame.place = SCRIPT_RUN_BY_NATIVE;
            runtime_stack_add(stack, frame);
            continue;
        }
        for (uint32_t native = runtime_stack_find(stack, note->sp); placed < stack->added_count;)
            stack->added[placed++].native = native;
    }
}

const struct runtime python_runtime = {
    .name = "Python",
    .mark = "PyEval_EvalCode",
    .library = "libpython",
    .study = study,
    .attach = attach,
    .detach = detach,
    .take = take,
    .add_frames = add_frames,
};

/*
 * Go's goroutines and labels. Its frames are native ones: see binary/elf/go_table.h. Where things
 * lie changes with each release, so that is read from the runtime's own x86-64 instructions.
 */
#include "binary/machine.h"
#include "bpf/runtimes/tags.h"
#include "runtime/runtime.h"

#define FIRST_WITH_LIST 24
/* In .go.buildinfo, after the header and a byte of length. */
#define VERSION_AT 33

enum {
    SYMBOL_BUILD,
    SYMBOL_SET_LABELS,
    SYMBOL_SET_GOROUTINE,
    SYMBOL_SWITCH_STACK,
    SYMBOLS,
};

static void *study(const struct runtime_file *file, GError **error)
{
    static const char *const names[SYMBOLS] = {
        ".go.buildinfo", "runtime/pprof.runtime_setProfLabel", "setg_gcc", "runtime.systemstack"};
    return NATIVE_MACHINE == EM_X86_64
               ? binary_find_exports(file->reader, file->binary, names, SYMBOLS, EXPORTS_GO)
               : NULL;
}

/* The 32 bits that follow the first instruction whose first bytes, under `mask`, are `bytes`. */
static int32_t find_operand(struct target *target, uint64_t code, size_t size, uint64_t bytes,
                            uint64_t mask)
{
    size_t length = (g_bit_storage(mask) + 7) / 8;
    for (uint64_t at = code; at < code + MIN(size, 1024); at++) {
        if ((target_number(target, at, length) & mask) == bytes)
            return (int32_t)target_number(target, at + length, sizeof(int32_t));
    }
    return 0;
}

static void *attach(struct target *target, const void *studied, uint64_t bias, GError **error)
{
    const struct exports *exports = studied;
    char version[16] = "";
    if (!target_read(target, export_address(exports, SYMBOL_BUILD, bias) + VERSION_AT, version,
                     sizeof version - 1))
        return NULL;
#define OPERAND(symbol, bytes, mask)                                                               \
    find_operand(target, export_address(exports, symbol, bias), exports->each[symbol].size, bytes, \
                 mask)
    struct go_layout layout = {
        /* mov fs:[N], rdi; or in position-independent code mov REGISTER, N */
        .goroutine = OPERAND(SYMBOL_SET_GOROUTINE, 0x253c894864, 0xffffffffff)
                         ?: OPERAND(SYMBOL_SET_GOROUTINE, 0xc0c748, 0xf8fffe),
        /* cmp rax, [rbx + N] */
        .thread_current = OPERAND(SYMBOL_SWITCH_STACK, 0x833948, 0xfffdff),
        /* mov [REGISTER + N], rax */
        .goroutine_labels = OPERAND(SYMBOL_SET_LABELS, 0x808948, 0xf8fffe),
        .has_map = g_ascii_strtoull(version + strlen("go1."), NULL, 10) < FIRST_WITH_LIST,
    };
    if (!g_str_has_prefix(version, "go1.") || !layout.goroutine || !layout.thread_current ||
        (exports->each[SYMBOL_SET_LABELS].is_found && !layout.goroutine_labels)) {
        fail(error, "cprof cannot find the goroutines of this build");
        return NULL;
    }
    target_publish(target, RUNTIME_GO, &layout, sizeof layout);
    return g_memdup2(&layout, sizeof layout);
}

static void take(void *state, struct attachments attachments, const struct tag_sink *tags)
{
    g_autofree char *key = NULL;
    for (const struct attachment *next; (next = attachments_next(&attachments, RUNTIME_GO));) {
        g_autofree char *text = g_strndup((const char *)(next + 1), next->size);
        if (next->detail == GO_VALUE && key)
            tags->add(tags->context, key, text);
        g_free(key);
        key = g_steal_pointer(&text);
    }
}

const struct runtime go_runtime = {
    .name = "Go",
    .mark = ".go.buildinfo",
    .study = study,
    .attach = attach,
    .take = take,
};

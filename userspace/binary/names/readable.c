#include <libiberty/demangle.h>
#include <setjmp.h>

#include "binary/names/sites.h"

#define MAX_NAME 4096
/* The C++ demangler takes stack in proportion to its input. */
#define MAX_MANGLED 32768

struct output {
    GString *text;
    jmp_buf full;
};

/* Back references let a short symbol stand for gigabytes, so the demangler is cut short. */
static void append(const char *text, size_t size, void *context)
{
    struct output *output = context;
    g_string_append_len(output->text, text, (gssize)size);
    if (output->text->len > MAX_NAME)
        longjmp(output->full, 1);
}

static bool demangle(const char *symbol, GString *text)
{
    struct output output = {text};
    if (setjmp(output.full))
        return true;
    /* Rust goes first, because its legacy names are valid C++ too. */
    if (rust_demangle_callback(symbol, 0, append, &output))
        return true;
    g_string_truncate(text, 0);
    return strlen(symbol) <= MAX_MANGLED &&
           cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, append, &output);
}

/* What compilers add to the copies and parts that they make of a function. */
static void cut_clone_suffix(char *symbol)
{
    static const char *const suffixes[] = {
        "cold",     "constprop", "isra",        "llvm",   "localalias",
        "lto_priv", "part",      "specialized", "__uniq",
    };
    for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        size_t length = strcspn(dot + 1, ".");
        for (size_t i = 0; dot > symbol && i < G_N_ELEMENTS(suffixes); i++) {
            if (strlen(suffixes[i]) == length && strncmp(dot + 1, suffixes[i], length) == 0 &&
                dot[-1] != '.') {
                *dot = '\0';
                return;
            }
        }
    }
}

const char *readable_name(const char *symbol, GStringChunk *strings)
{
    if (g_str_has_prefix(symbol, "__GI_"))
        symbol += strlen("__GI_");
    g_autofree char *bare = g_strndup(symbol, strcspn(symbol, "@"));
    cut_clone_suffix(bare);

    g_autoptr(GString) text = g_string_new(NULL);
    if (demangle(bare, text))
        g_string_replace(text, "[abi:cxx11]", "", 0);
    else
        g_string_assign(text, bare);
    if (text->len > MAX_NAME)
        g_string_append(g_string_truncate(text, MAX_NAME - strlen("...")), "...");
    return g_string_chunk_insert_const(strings, text->str);
}

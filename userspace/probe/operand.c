#include "probe/operand.h"

#include <stdlib.h>

#if defined(__aarch64__)

#define STACK_POINTER 31
#define REGISTER_ARGUMENTS 8
#define FIRST_STACK_ARGUMENT 0
static const uint8_t argument_registers[] = {0, 1, 2, 3, 4, 5, 6, 7};

static bool take_register(const char **text, uint8_t *number)
{
    *text += strspn(*text, " ");
    if (g_str_has_prefix(*text, "sp")) {
        *text += strlen("sp");
        *number = STACK_POINTER;
        return true;
    }
    if ((**text != 'x' && **text != 'w') || !g_ascii_isdigit((*text)[1]))
        return false;
    unsigned long found = strtoul(*text + 1, (char **)text, 10);
    *number = found;
    return found < STACK_POINTER;
}

/* "x1", "7", "[sp, 12]" or "[x1, x2]" */
static bool take_place(const char **text, struct operand *operand)
{
    operand->load = **text == '[';
    *text += operand->load;
    if (take_register(text, &operand->base) && **text == ',') {
        ++*text;
        operand->scale = take_register(text, &operand->index);
    }
    operand->offset = strtoll(*text + (**text == '#'), (char **)text, 0);
    return !operand->load || *(*text)++ == ']';
}

#else

#define STACK_POINTER 19
#define REGISTER_ARGUMENTS 6
#define FIRST_STACK_ARGUMENT 8 /* above the return address */
static const uint8_t argument_registers[] = {14, 13, 12, 11, 9, 8};

/* In the order of pt_regs, each with the names of its lower parts. */
static const char *const register_names[] = {
    " r15 r15d r15w r15b ", " r14 r14d r14w r14b ",
    " r13 r13d r13w r13b ", " r12 r12d r12w r12b ",
    " rbp ebp bp bpl ",     " rbx ebx bx bl ",
    " r11 r11d r11w r11b ", " r10 r10d r10w r10b ",
    " r9 r9d r9w r9b ",     " r8 r8d r8w r8b ",
    " rax eax ax al ",      " rcx ecx cx cl ",
    " rdx edx dx dl ",      " rsi esi si sil ",
    " rdi edi di dil ",     [STACK_POINTER] = " rsp esp sp spl ",
};

static bool take_register(const char **text, uint8_t *number)
{
    if (**text != '%')
        return false;
    int length = (int)strspn(*text + 1, G_CSET_a_2_z G_CSET_DIGITS);
    g_autofree char *word = g_strdup_printf(" %.*s ", length, *text + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(register_names); i++) {
        if (register_names[i] && strstr(register_names[i], word)) {
            *text += 1 + length;
            *number = i;
            return true;
        }
    }
    return false;
}

/* "%rdi", "$7", "-8(%rbp)" or "16(%rax,%rdx,8)" */
static bool take_place(const char **text, struct operand *operand)
{
    if (take_register(text, &operand->base))
        return true;
    operand->load = **text != '$';
    operand->offset = strtoll(*text + !operand->load, (char **)text, 0);
    if (!operand->load || *(*text)++ != '(')
        return !operand->load;
    take_register(text, &operand->base);
    if (**text == ',') {
        ++*text;
        operand->scale = take_register(text, &operand->index);
    }
    if (**text == ',')
        operand->scale = strtoul(*text + 1, (char **)text, 10);
    return *(*text)++ == ')';
}

#endif

static struct operand function_argument(unsigned index)
{
    struct operand operand = {.index = OPERAND_NO_REGISTER, .size = 8, .is_signed = true};
    operand.load = index >= REGISTER_ARGUMENTS;
    operand.base = operand.load ? STACK_POINTER : argument_registers[index];
    operand.offset = operand.load ? FIRST_STACK_ARGUMENT + 8 * (index - REGISTER_ARGUMENTS) : 0;
    return operand;
}

bool operand_find(const char *operands, unsigned index, struct operand *operand, GError **error)
{
    if (!operands) {
        *operand = function_argument(index);
        return true;
    }
    g_auto(GStrv) all = g_regex_split_simple("\\s+(?=-?\\d+f?@)", operands, 0, 0);
    if (index >= g_strv_length(all))
        return fail(error, "it has %u arguments, counted from arg0", g_strv_length(all));
    char *end = NULL;
    long size = strtol(all[index], &end, 10);
    *operand = (struct operand){.base = OPERAND_NO_REGISTER,
                                .index = OPERAND_NO_REGISTER,
                                .size = size < 0 ? -(unsigned long)size : (unsigned long)size,
                                .is_signed = size < 0};
    const char *text = end + (*end == '@');
    bool is_valid = *end == '@' && size >= -8 && size <= 8 && size && take_place(&text, operand);
    return (is_valid && !*text) ||
           fail(error, "arg%u is in '%s', which cprof cannot read", index, all[index]);
}

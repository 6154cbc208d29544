/* Rules from Go's own table, which survives stripping and knows where its stacks begin. */
#include "binary/elf/go_table.h"
#include "binary/rules/rule_sources.h"

#define PROLOGUE_MAX 16

static bool is_outermost(const struct go_function *function)
{
    /* These two leave a goroutine for good, and carry on at the bottom of the thread's stack. */
    static const char *const switches[] = {"runtime.mcall", "runtime.morestack", NULL};
    /* Go's own tracebacks stop at the signal handler, but the interrupted code is there to find. */
    if (function->flags & GO_TOP_FRAME)
        return strcmp(function->name, "runtime.sigtramp") != 0;
    return function->flags & GO_WRITES_SP && g_strv_contains(switches, function->name);
}

/* Before Go 1.21 these have no frame, so the frame pointer leads to their caller's caller. */
static bool switches_without_frame(const struct go_function *function, struct range at_depth)
{
    static const char *const names[] = {"runtime.systemstack", "runtime.asmcgocall", NULL};
    return at_depth.start == function->range.start &&
           at_depth.end - at_depth.start > PROLOGUE_MAX && g_strv_contains(names, function->name);
}

static struct unwind_rule rule_of(const struct go_function *function, int32_t depth,
                                  struct range at_depth)
{
    if (is_outermost(function))
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    /* It may be on another stack by now. The frame pointer leads back. */
    if (function->flags & GO_WRITES_SP && (depth > 0 || switches_without_frame(function, at_depth)))
        return (struct unwind_rule){PLACE_IN(REGISTER_FP, 16), PLACE_SAVED(BASE_CFA, -8),
                                    PLACE_SAVED(BASE_CFA, -16), PLACE_IN(BASE_LOST, 0), RULE_CALL};

    struct unwind_rule rule = RULE_AT_DEPTH(depth);
    if (depth > 0) {
#if defined(__aarch64__)
        rule.pc = (struct unwind_place)PLACE_SAVED(REGISTER_SP, 0);
        rule.fp = (struct unwind_place)PLACE_SAVED(REGISTER_SP, -8);
#else
        rule.fp = (struct unwind_place)PLACE_SAVED(BASE_CFA, -16);
#endif
    }
    /* The signal handler fakes a call of this from the instruction that it interrupted. */
    if (strcmp(function->name, "runtime.asyncPreempt") == 0)
        rule.kind = RULE_SIGNAL;
    return rule;
}

bool rule_from_go(struct elf_file *file, uint64_t address, struct ranged_rule *found)
{
    struct go_function function;
    int32_t depth;
    if (!go_find_function(file, address, &function) ||
        g_str_has_prefix(function.name, "runtime.sigreturn") ||
        !go_stack_depth(&function, address, &depth, &found->range) || depth > INT32_MAX / 2)
        return false;
    found->rule = rule_of(&function, depth, found->range);
    return true;
}

/* Rules from call frame information, in .eh_frame or .debug_frame. */
#include "binary/rules/expression.h"
#include "binary/rules/rule_sources.h"

#define PLT_ENTRY_SIZE 16

/*
 * A register with no rule has its old value. libdw calls some of those undefined, rbx among them,
 * so only for the return address does "undefined" mean what it says.
 */
static struct unwind_place register_place(Dwarf_Frame *frame, int number, bool *undefined,
                                          struct expression_input *input)
{
    Dwarf_Op space[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, space, &ops, &count) != 0)
        return (struct unwind_place){.base = BASE_LOST};
    if (undefined)
        *undefined = count == 0 && ops;
    if (count > 0)
        return expression_place(ops, count, true, input);
    return (struct unwind_place){.base = number < REGISTER_COUNT ? number : BASE_LOST};
}

static void detach_from_cfa(struct unwind_place *place, struct unwind_place cfa)
{
    if (place->base != BASE_CFA)
        return;
    if (cfa.load || __builtin_add_overflow(place->offset, cfa.offset, &place->offset))
        *place = (struct unwind_place){.base = BASE_LOST};
    else
        place->base = cfa.base;
}

/* In longjmp and setcontext the CFA is a buffer of registers, and not the next stack pointer. */
static void use_stack_pointer(struct unwind_rule *rule, struct unwind_place sp)
{
    bool is_cfa = sp.base == BASE_CFA && !sp.load && !sp.offset;
    if (is_cfa || sp.base == REGISTER_SP || sp.base == BASE_LOST || rule->cfa.load)
        return;
    detach_from_cfa(&rule->pc, rule->cfa);
    detach_from_cfa(&rule->fp, rule->cfa);
    detach_from_cfa(&rule->extra, rule->cfa);
    detach_from_cfa(&sp, rule->cfa);
    rule->cfa = sp;
}

static struct unwind_rule rule_of(Dwarf_Frame *frame, struct expression_input *input)
{
    bool is_signal, is_outermost = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    struct unwind_rule rule = {
        .kind = is_signal ? RULE_SIGNAL : RULE_CALL,
        .pc = register_place(frame, return_register, &is_outermost, input),
        .fp = register_place(frame, REGISTER_FP, NULL, input),
        .extra = register_place(frame, REGISTER_EXTRA, NULL, input),
    };
    if (is_outermost)
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return (struct unwind_rule){.kind = RULE_NO_INFO};
    rule.cfa = expression_place(ops, count, false, input);
    if (rule.cfa.base == BASE_CFA)
        rule.cfa = (struct unwind_place){.base = BASE_LOST};
    use_stack_pointer(&rule, register_place(frame, REGISTER_SP, NULL, input));
    return rule;
}

static bool same_rule_at(Dwarf_Frame *frame, uint64_t address, const struct unwind_rule *rule)
{
    struct unwind_rule other = rule_of(frame, &(struct expression_input){.pc = address});
    return memcmp(&other, rule, sizeof other) == 0;
}

static void narrow_to_same_value(Dwarf_Frame *frame, uint64_t address, struct ranged_rule *found)
{
    struct range row = found->range, *same = &found->range;
    *same = (struct range){address, address + 1};
    while (same->start > row.start && address - same->start < PLT_ENTRY_SIZE &&
           same_rule_at(frame, same->start - 1, &found->rule))
        same->start--;
    while (same->end < row.end && same->end - address < PLT_ENTRY_SIZE &&
           same_rule_at(frame, same->end, &found->rule))
        same->end++;
}

/*
 * After DW_CFA_restore_state, libdw gives the start of the row that was remembered. Its ends are
 * right, so the true start is the end of the last row before the address.
 */
static uint64_t true_start(Dwarf_CFI *cfi, uint64_t start, uint64_t address)
{
    while (start < address) {
        g_autofree Dwarf_Frame *frame = NULL;
        Dwarf_Addr end = 0;
        if (dwarf_cfi_addrframe(cfi, start, &frame) == 0)
            dwarf_frame_info(frame, NULL, &end, NULL);
        if (end > address)
            return start;
        start = end > start ? end : address;
    }
    return address;
}

/*
 * In a frame that it realigns, GCC never says that registers have been restored. They all are
 * once `lea N(%r10),%rsp` takes the old stack pointer back.
 */
static void mend_realigned_epilogue(const struct elf_file *file, uint64_t address,
                                    struct ranged_rule *found)
{
    struct unwind_rule *rule = &found->rule;
    if (NATIVE_MACHINE != EM_X86_64 || rule->fp.base != REGISTER_FP || !rule->fp.load ||
        rule->cfa.load)
        return;
    if (rule->cfa.base != REGISTER_SP) {
        const uint8_t lea[] = {0x49, 0x8d, 0x60 + rule->cfa.base - 8};
        uint64_t last = found->range.end - sizeof lea - 1;
        const uint8_t *code = elf_file_bytes(file, last, sizeof lea);
        if (!code || memcmp(code, lea, sizeof lea) != 0)
            return;
        range_split(&found->range, last, address);
        if (address < last)
            return;
    }
    rule->fp = (struct unwind_place)PLACE_IN(REGISTER_FP, 0);
    if (rule->extra.base == REGISTER_FP)
        rule->extra = (struct unwind_place)PLACE_IN(REGISTER_EXTRA, 0);
}

bool rule_from_cfi(const struct elf_file *file, Dwarf_CFI *cfi, uint64_t address,
                   struct ranged_rule *found)
{
    g_autofree Dwarf_Frame *frame = NULL;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return false;
    dwarf_frame_info(frame, &found->range.start, &found->range.end, NULL);
    if (!range_has(found->range, address))
        return false;
    found->range.start = true_start(cfi, found->range.start, address);
    struct expression_input input = {.pc = address};
    found->rule = rule_of(frame, &input);
    if (input.used_pc)
        narrow_to_same_value(frame, address, found);
    mend_realigned_epilogue(file, address, found);
    return true;
}

/*
 * Rules for x86 code that no table describes, such as musl's and hand-written assembly.
 *
 * It reads ahead from the place to a `ret`, and keeps each register's value in terms of what the
 * registers hold now. At the `ret`, those terms say where the caller's registers are.
 */
#include "binary/rules/rule_sources.h"

#if defined(__x86_64__)

#include <Zydis/Zydis.h>

#define STEPS_MAX 20000
#define PATHS_MAX 256
#define STORES_MAX 16
#define DIRECT_CALL 0xe8
#define LOST ((struct unwind_place){.base = BASE_LOST})

struct store {
    struct unwind_place address;
    struct unwind_place value;
};

struct path {
    uint64_t address;
    struct unwind_place values[REGISTER_COUNT];
    struct unwind_place sp_at_call; /* of the latest call that may not return */
    unsigned store_count;
    struct store stores[STORES_MAX];
};

struct instruction {
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct search {
    const struct elf_file *file;
    ZydisDecoder decoder;
    GHashTable *visited;
    GQueue paths;
    unsigned steps;
};

static bool decode(struct search *search, uint64_t address, struct instruction *instruction)
{
    const uint8_t *code = elf_file_bytes(search->file, address, 1);
    return code && ZYAN_SUCCESS(ZydisDecoderDecodeFull(
                       &search->decoder, code, search->file->bytes + search->file->size - code,
                       &instruction->head, instruction->operands));
}

/* Its DWARF number, or -1 if it is no part of a general register. */
static int number_of(ZydisRegister part)
{
    static const int8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? numbers[whole - ZYDIS_REGISTER_RAX]
               : -1;
}

static bool are_equal(struct unwind_place a, struct unwind_place b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static struct unwind_place plus(struct unwind_place place, int64_t amount)
{
    bool overflows = place.load ? __builtin_add_overflow(place.addend, amount, &place.addend)
                                : __builtin_add_overflow(place.offset, amount, &place.offset);
    return overflows || place.base == BASE_LOST ? LOST : place;
}

/* One level deeper than a place can say. Only what lies at a fixed distance from the CFA helps. */
#define LOADED_TWICE 2

static struct unwind_place load(const struct path *path, struct unwind_place address)
{
    for (unsigned i = path->store_count; i-- > 0;) {
        if (are_equal(path->stores[i].address, address))
            return path->stores[i].value;
    }
    if (address.base == BASE_LOST || address.load == LOADED_TWICE)
        return LOST;
    address.load++;
    return address;
}

static void store(struct path *path, struct unwind_place address, struct unwind_place value)
{
    if (address.base == BASE_LOST)
        return;
    unsigned at = 0;
    while (at < path->store_count && !are_equal(path->stores[at].address, address))
        at++;
    if (at < STORES_MAX) {
        path->stores[at] = (struct store){address, value};
        path->store_count = MAX(path->store_count, at + 1);
    }
}

static struct unwind_place address_in(const struct path *path, const ZydisDecodedOperand *operand)
{
    int base = number_of(operand->mem.base);
    return base < 0 || operand->mem.index != ZYDIS_REGISTER_NONE
               ? LOST
               : plus(path->values[base], operand->mem.disp.value);
}

static struct unwind_place value_of(const struct path *path, const ZydisDecodedOperand *operand)
{
    if (operand->size == 64 && operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return load(path, address_in(path, operand));
    int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value) : -1;
    return operand->size == 64 && number >= 0 ? path->values[number] : LOST;
}

static void assign(struct path *path, const ZydisDecodedOperand *operand, struct unwind_place value)
{
    int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value) : -1;
    if (number >= 0)
        path->values[number] = operand->size == 64 ? value : LOST;
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64 &&
             value.base != BASE_LOST)
        store(path, address_in(path, operand), value);
}

static struct unwind_place pop(struct path *path)
{
    struct unwind_place value = load(path, path->values[REGISTER_SP]);
    path->values[REGISTER_SP] = plus(path->values[REGISTER_SP], 8);
    return value;
}

static void clobber(struct path *path)
{
    static const uint8_t clobbered[] = {0, 1, 2, 4, 5, 8, 9, 10, 11};
    for (size_t i = 0; i < G_N_ELEMENTS(clobbered); i++)
        path->values[clobbered[i]] = LOST;
}

static void execute(struct path *path, const struct instruction *instruction)
{
    const ZydisDecodedOperand *first = &instruction->operands[0];
    const ZydisDecodedOperand *second = &instruction->operands[1];
    ZydisMnemonic mnemonic = instruction->head.mnemonic;
    bool is_sum = (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
                  first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (is_sum) {
        int64_t amount =
            mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.s : -second->imm.value.s;
        assign(path, first, plus(value_of(path, first), amount));
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV) {
        assign(path, first, value_of(path, second));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
        assign(path, first, address_in(path, second));
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        struct unwind_place value = value_of(path, first);
        path->values[REGISTER_SP] = plus(path->values[REGISTER_SP], -8);
        store(path, path->values[REGISTER_SP], value);
    } else if (mnemonic == ZYDIS_MNEMONIC_POP) {
        assign(path, first, pop(path));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        path->values[REGISTER_SP] = path->values[REGISTER_FP];
        path->values[REGISTER_FP] = pop(path);
    } else if (mnemonic == ZYDIS_MNEMONIC_CALL) {
        clobber(path);
    } else {
        for (unsigned i = 0; i < instruction->head.operand_count; i++) {
            if (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                assign(path, &instruction->operands[i], LOST);
        }
    }
}

/* A saved register, from the CFA where that is possible: equal frames then have equal rules. */
static struct unwind_place from_cfa(struct unwind_place value, struct unwind_place cfa)
{
    if (value.base != cfa.base || value.load != cfa.load + 1)
        return value.load == LOADED_TWICE ? LOST : value;
    if (!cfa.load)
        return value.addend ? value
                            : (struct unwind_place)PLACE_SAVED(BASE_CFA, value.offset - cfa.offset);
    return value.offset == cfa.offset
               ? (struct unwind_place)PLACE_SAVED(BASE_CFA, value.addend - cfa.addend)
           : value.load == LOADED_TWICE ? LOST
                                        : value;
}

static bool conclude(const struct path *path, struct unwind_rule *rule)
{
    struct unwind_place sp = path->values[REGISTER_SP];
    struct unwind_place cfa = plus(sp, 8);
    for (unsigned i = 0; i < path->store_count; i++) {
        if (are_equal(path->stores[i].address, sp))
            return false;
    }
    /* A call that never returns is followed by the next function, which leaves the stack as it was.
     */
    if (cfa.base == BASE_LOST || cfa.load == LOADED_TWICE || are_equal(sp, path->sp_at_call) ||
        (cfa.base == REGISTER_SP && !cfa.load && cfa.offset < 8))
        return false;
    *rule = (struct unwind_rule){cfa, PLACE_SAVED(BASE_CFA, -8),
                                 from_cfa(path->values[REGISTER_FP], cfa),
                                 from_cfa(path->values[REGISTER_EXTRA], cfa), RULE_CALL};
    return true;
}

static bool is_dead_end(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_UD2 ||
           mnemonic == ZYDIS_MNEMONIC_INT3;
}

/* Whether the code leads straight to a `ret`, as the helpers of hand-written assembly do. */
static bool surely_returns(struct search *search, uint64_t address)
{
    struct instruction instruction;
    while (search->steps++ < STEPS_MAX && decode(search, address, &instruction)) {
        ZydisInstructionCategory category = instruction.head.meta.category;
        if (category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_CALL ||
            category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_SYSCALL ||
            is_dead_end(instruction.head.mnemonic))
            return category == ZYDIS_CATEGORY_RET;
        address += instruction.head.length;
    }
    return false;
}

/* The path stands right after the call. */
static void note_call(struct search *search, struct path *path)
{
    struct __attribute__((packed)) {
        uint8_t opcode;
        int32_t distance;
    } call;
    if (!elf_file_read(search->file, path->address - sizeof call, &call, sizeof call) ||
        call.opcode != DIRECT_CALL || !surely_returns(search, path->address + call.distance))
        path->sp_at_call = path->values[REGISTER_SP];
}

/* Follows one path, and queues the others. Those that come to a call are put off. */
static bool follow(struct search *search, struct path *path, struct unwind_rule *rule)
{
    struct instruction instruction;
    const ZydisDecodedOperand *target = instruction.operands;
    while (search->steps++ < STEPS_MAX &&
           g_hash_table_add(search->visited, GSIZE_TO_POINTER(path->address)) &&
           decode(search, path->address, &instruction) && !is_dead_end(instruction.head.mnemonic)) {
        ZydisInstructionCategory category = instruction.head.meta.category;
        path->address += instruction.head.length;
        if (category == ZYDIS_CATEGORY_RET)
            return conclude(path, rule);
        /* Through a pointer that the linker fills in, it can only be a tail call. */
        if (category == ZYDIS_CATEGORY_UNCOND_BR && target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   target->mem.base == ZYDIS_REGISTER_RIP && conclude(path, rule);
        execute(path, &instruction);
        if (category == ZYDIS_CATEGORY_CALL)
            note_call(search, path);
        bool is_branch =
            category == ZYDIS_CATEGORY_COND_BR && target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        if (category == ZYDIS_CATEGORY_UNCOND_BR)
            path->address += target->imm.value.s;
        if ((!is_branch && category != ZYDIS_CATEGORY_CALL) || search->paths.length == PATHS_MAX)
            continue;
        struct path *other = g_memdup2(path, sizeof *path);
        if (!is_branch) {
            g_queue_push_tail(&search->paths, other);
            return false;
        }
        other->address += target->imm.value.s;
        g_queue_push_head(&search->paths, other);
    }
    return false;
}

static struct path first_path(uint64_t address)
{
    struct path path = {.address = address, .sp_at_call = LOST};
    for (int i = 0; i < REGISTER_COUNT; i++)
        path.values[i].base = i;
    return path;
}

/* The rule holds on through the instructions that touch nothing in it. */
static uint64_t find_end(struct search *search, uint64_t start, const struct unwind_rule *rule)
{
    const uint8_t used[] = {REGISTER_SP,    REGISTER_FP,   REGISTER_EXTRA,
                            rule->cfa.base, rule->fp.base, rule->extra.base};
    struct path path = first_path(start);
    struct instruction instruction;
    while (path.address < start + 256 && decode(search, path.address, &instruction) &&
           instruction.head.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE &&
           !is_dead_end(instruction.head.mnemonic)) {
        execute(&path, &instruction);
        for (size_t i = 0; i < G_N_ELEMENTS(used); i++) {
            if (path.store_count ||
                (used[i] < REGISTER_COUNT &&
                 !are_equal(path.values[used[i]], (struct unwind_place){.base = used[i]})))
                return path.address + 1;
        }
        path.address += instruction.head.length;
    }
    return path.address + 1;
}

bool rule_by_lookahead(const struct elf_file *file, uint64_t address, bool is_in_call,
                       struct ranged_rule *found)
{
    struct search search = {file, .visited = g_hash_table_new(NULL, NULL)};
    ZydisDecoderInit(&search.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct path first = first_path(address + is_in_call);
    if (is_in_call) {
        clobber(&first);
        note_call(&search, &first);
    }
    bool is_found = follow(&search, &first, &found->rule);
    while (!is_found && search.paths.length) {
        g_autofree struct path *path = g_queue_pop_head(&search.paths);
        is_found = follow(&search, path, &found->rule);
    }
    /* A caller has only these left. */
    uint8_t base = found->rule.cfa.base;
    is_found &= !is_in_call || base == REGISTER_SP || base == REGISTER_FP || base == REGISTER_EXTRA;
    found->range = (struct range){
        address, is_found && !is_in_call ? find_end(&search, address, &found->rule) : address + 1};
    g_queue_clear_full(&search.paths, g_free);
    g_hash_table_unref(search.visited);
    return is_found;
}

#else

bool rule_by_lookahead(const struct elf_file *file, uint64_t address, bool is_in_call,
                       struct ranged_rule *found)
{
    return false;
}

#endif

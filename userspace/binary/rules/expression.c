#include "binary/rules/expression.h"

#include <dwarf.h>
#include <glib.h>

#define MAX_DEPTH 16
#define BASE_NONE 255 /* a constant, in `offset` */
#if defined(__aarch64__)
#define REGISTER_PC 32
#else
#define REGISTER_PC 16
#endif

/* An unwind_place, wide enough for the steps on the way. */
struct term {
    uint64_t base;
    uint64_t offset;
    bool load;
    uint64_t addend;
};

struct machine {
    struct term stack[MAX_DEPTH];
    size_t depth;
    bool is_location;
    struct expression_input *input;
};

static bool push(struct machine *machine, uint64_t base, uint64_t offset)
{
    if (machine->depth == MAX_DEPTH)
        return false;
    machine->stack[machine->depth++] = (struct term){base, offset};
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    if (number != REGISTER_PC)
        return number < REGISTER_COUNT && push(machine, number, offset);
    machine->input->used_pc = true;
    return push(machine, BASE_NONE, machine->input->pc + offset);
}

static bool load(struct machine *machine)
{
    if (machine->depth == 0 || machine->stack[machine->depth - 1].load)
        return false;
    machine->stack[machine->depth - 1].load = true;
    return machine->stack[machine->depth - 1].base != BASE_NONE;
}

static bool fold(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static bool combine(struct machine *machine, uint8_t atom)
{
    if (machine->depth < 2)
        return false;
    struct term right = machine->stack[--machine->depth];
    struct term *left = &machine->stack[machine->depth - 1];
    if (atom == DW_OP_plus && left->base == BASE_NONE) {
        struct term constant = *left;
        *left = right;
        right = constant;
    }
    if (right.base != BASE_NONE)
        return false;
    if (atom != DW_OP_plus && atom != DW_OP_minus)
        return left->base == BASE_NONE && fold(atom, &left->offset, right.offset);
    *(left->load ? &left->addend : &left->offset) +=
        atom == DW_OP_plus ? right.offset : -right.offset;
    return true;
}

static bool step(struct machine *machine, const Dwarf_Op *op)
{
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(machine, BASE_NONE, op->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push(machine, BASE_NONE, op->number);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(machine, op->atom - DW_OP_breg0, op->number);
    case DW_OP_bregx:
        return push_register(machine, op->number, op->number2);
    case DW_OP_regx:
        machine->is_location = false;
        return push_register(machine, op->number, 0);
    case DW_OP_call_frame_cfa:
        return push(machine, BASE_CFA, 0);
    case DW_OP_plus_uconst:
        return push(machine, BASE_NONE, op->number) && combine(machine, DW_OP_plus);
    case DW_OP_deref:
        return load(machine);
    case DW_OP_drop:
        return machine->depth-- > 0;
    case DW_OP_stack_value:
        machine->is_location = false;
        return true;
    default:
        return combine(machine, op->atom);
    }
}

struct unwind_place expression_place(const Dwarf_Op *ops, size_t count, bool is_location,
                                     struct expression_input *input)
{
    const struct unwind_place lost = {.base = BASE_LOST};
    struct machine machine = {.is_location = is_location, .input = input};
    for (size_t i = 0; i < count; i++)
        if (!step(&machine, &ops[i]))
            return lost;
    if (machine.depth == 0 || (machine.is_location && !load(&machine)))
        return lost;

    struct term term = machine.stack[machine.depth - 1];
    struct unwind_place place = {(int32_t)term.offset, term.base, term.load, (int16_t)term.addend};
    bool fits = place.offset == (int64_t)term.offset && place.addend == (int64_t)term.addend;
    return fits && term.base != BASE_NONE ? place : lost;
}

/*
 * The step from a frame to its caller, compiled for both the kernel and user space.
 * The including file defines struct stack_memory and stack_memory_read.
 */
#pragma once

#include <stdbool.h>

#include "bpf/cursor.h"
#include "bpf/records.h"

#define STEP_INLINE static inline __attribute__((always_inline))

/* Signal stacks and Go's system stack lie anywhere, but a chain that keeps turning back is a loop.
 */
#define STACK_SWITCHES_MAX 8
/* The C library's start-up code keeps no frame pointer, and takes less stack than this. */
#define STARTUP_STACK_SIZE 512

#if REGISTER_COUNT == 32
#define CODE_ADDRESS_MASK ((1ULL << 48) - 1) /* arm64 signs return addresses in their top bits */
#define SCRATCH_REGISTERS 0
#else
#define CODE_ADDRESS_MASK (~0ULL)
/* A rule that uses one of these across a call says that the callee keeps it, as in OpenSSL. */
#define SCRATCH_REGISTERS 0xf37ULL
#endif

struct stack_memory;
STEP_INLINE bool stack_memory_read(struct stack_memory *memory, __u64 address, __u64 *word);

STEP_INLINE enum walk_end step_evaluate(const struct cursor *cursor,
                                        const struct unwind_place *place,
                                        struct stack_memory *memory, __u64 *value)
{
    __u64 base = place->base % CURSOR_SLOTS;
    if (!(cursor->known >> base & 1))
        return WALK_LOST_TRACK;
    *value = cursor->values[base] + place->offset;
    if (place->load && !stack_memory_read(memory, *value, value))
        return WALK_UNREADABLE;
    *value += place->addend;
    return WALK_GOES_ON;
}

STEP_INLINE enum walk_end step_arrive(struct cursor *cursor, __u64 pc, __u64 sp, __u64 fp)
{
    if (sp <= cursor->values[REGISTER_SP] && ++cursor->stack_switches > STACK_SWITCHES_MAX)
        return WALK_LOST_TRACK;
    if (pc == cursor->trampoline) {
        pc = cursor->true_return;
        cursor->true_return = 0;
    }
    cursor->address = (pc & CODE_ADDRESS_MASK) - 1;
    cursor->values[REGISTER_SP] = sp;
    cursor->values[REGISTER_FP] = fp;
    cursor->known = 1ULL << REGISTER_SP | 1ULL << REGISTER_FP;
    cursor->stepped = true;
    return pc ? WALK_GOES_ON : WALK_LOST_TRACK;
}

STEP_INLINE enum walk_end step_by_frame_pointer(struct cursor *cursor, struct stack_memory *memory)
{
    __u64 fp = cursor->values[REGISTER_FP];
    __u64 caller_fp = 0;
    __u64 pc = 0;
    if (cursor->first_stack - cursor->values[REGISTER_SP] < STARTUP_STACK_SIZE &&
        fp - cursor->values[REGISTER_SP] >= STARTUP_STACK_SIZE)
        return WALK_WHOLE;
    if (!(cursor->known >> REGISTER_FP & 1) || fp % 4)
        return WALK_LOST_TRACK;
    /* A thread's first frame has a null frame pointer; elsewhere that is just a register's value.
     */
    if (!fp)
        return cursor->stepped && cursor->on_frame_chain ? WALK_WHOLE : WALK_LOST_TRACK;
    /* An entry point written in C has its frame right below the arguments. */
    if (cursor->first_stack - fp <= sizeof(__u64))
        return WALK_WHOLE;
    if (!stack_memory_read(memory, fp, &caller_fp))
        return WALK_LOST_TRACK;
    cursor->on_frame_chain = true;
    if (cursor->narrow)
        return step_arrive(cursor, caller_fp >> 32, fp + 8, (__u32)caller_fp);
    if (!stack_memory_read(memory, fp + 8, &pc))
        return WALK_LOST_TRACK;
    return step_arrive(cursor, pc, fp + 16, caller_fp);
}

STEP_INLINE enum walk_end step_by_rule(struct cursor *cursor, const struct unwind_rule *rule,
                                       struct stack_memory *memory)
{
    if (rule->kind == RULE_OUTERMOST)
        return WALK_WHOLE;
    if (rule->kind == RULE_NO_INFO)
        return step_by_frame_pointer(cursor, memory);

    __u64 cfa = 0;
    __u64 pc = 0;
    __u64 fp = 0;
    __u64 extra = 0;
    enum walk_end end = step_evaluate(cursor, &rule->cfa, memory, &cfa);
    if (end != WALK_GOES_ON)
        return end;
    cursor->values[BASE_CFA] = cfa;
    cursor->known |= 1ULL << BASE_CFA;
    /* Lowest address first, so that one read of the stack serves all three. */
    bool has_extra = step_evaluate(cursor, &rule->extra, memory, &extra) == WALK_GOES_ON;
    bool has_fp = step_evaluate(cursor, &rule->fp, memory, &fp) == WALK_GOES_ON;
    end = step_evaluate(cursor, &rule->pc, memory, &pc);
    if (end != WALK_GOES_ON)
        return end;

    __u64 kept = rule->kind == RULE_SIGNAL ? 0 : cursor->known & SCRATCH_REGISTERS;
    end = step_arrive(cursor, pc, cfa, fp);
    cursor->values[REGISTER_EXTRA] = extra;
    cursor->known = kept | 1ULL << REGISTER_SP | (__u64)has_fp << REGISTER_FP |
                    (__u64)has_extra << REGISTER_EXTRA;
    cursor->on_frame_chain = false;
    if (rule->kind == RULE_SIGNAL) {
        cursor->address++;
        cursor->stepped = false;
    }
    return end;
}

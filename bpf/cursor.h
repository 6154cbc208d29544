/* How far a stack walk has come. The kernel hands it to user space when a rule is missing. */
#pragma once

#include "bpf/rule.h"

/* A power of two above every base of an unwind place, which spares the verifier a bounds check. */
#define CURSOR_SLOTS 64
/* A leaf may use this much below its stack pointer, and an epilogue's rules still point there. */
#define RED_ZONE 128

struct cursor {
    __u64 address; /* of the instruction; in a caller, the return address less one */
    __u64 known;   /* a bit for each of `values` */
    __u64 first_stack;
    __u64 trampoline;  /* where a return probe has the innermost such call return, or 0 */
    __u64 true_return; /* and where it would have */
    __u32 stack_switches;
    __u8 stepped;        /* so `address` lies in a call */
    __u8 on_frame_chain; /* the last step followed a frame pointer */
    __u8 narrow;         /* a 32-bit program */
    __u8 unused;
    __u64 values[CURSOR_SLOTS]; /* by DWARF register number, then BASE_CFA */
};

/* The part of a cursor that travels in a record. */
#define CURSOR_SENT_SIZE                                                                           \
    (__builtin_offsetof(struct cursor, values) + REGISTER_COUNT * sizeof(__u64))

/* Copied from a stack whose top is unknown, such as a coroutine's. */
#define BLIND_COPY_BYTES (32 * 1024)
#define STACK_BYTES_MAX (1ULL << 30)

/* From the red zone to the stack's top, or 0. The C library puts a thread's own block above it. */
static inline __attribute__((always_inline)) __u64 cursor_stack_left(const struct cursor *cursor,
                                                                     __u64 thread_pointer)
{
    __u64 from = cursor->values[REGISTER_SP] - RED_ZONE;
    __u64 size = thread_pointer - from;
    if (cursor->first_stack - from < size)
        size = cursor->first_stack - from + sizeof(__u64);
    return size > STACK_BYTES_MAX ? 0 : size;
}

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
    __u32 stack_switches;
    __u8 stepped;
    __u8 on_frame_chain; /* the last step followed a frame pointer */
    __u8 narrow;         /* a 32-bit program */
    __u8 unused;
    __u64 values[CURSOR_SLOTS]; /* by DWARF register number, then BASE_CFA */
};

/* The part of a cursor that travels in a record. */
#define CURSOR_SENT_SIZE                                                                           \
    (__builtin_offsetof(struct cursor, values) + REGISTER_COUNT * sizeof(__u64))

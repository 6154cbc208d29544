/* An unwind rule: how to find the caller's registers from a range of instructions. */
#pragma once

#include <linux/types.h>

/* Registers go by their DWARF numbers. */
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define REGISTER_COUNT 32
#define REGISTER_FP 29
#define REGISTER_SP 31
#define REGISTER_EXTRA 30 /* the link register */
#else
#define REGISTER_COUNT 16
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_EXTRA 3 /* rbx: the dynamic linker's resolver keeps its frame there */
#endif

/* Bases that are not registers. */
#define BASE_CFA 32  /* the canonical frame address, which becomes the caller's stack pointer */
#define BASE_LOST 33 /* the value cannot be recovered */

/*
 * A value is `base + offset`, or with `load` the word stored there. A register that the function
 * left alone is its own base. Only the innermost frame has all registers; its callers have
 * REGISTER_SP, REGISTER_FP and REGISTER_EXTRA.
 */
struct unwind_place {
    __s32 offset;
    __u8 base;
    __u8 load;
    __s16 addend; /* added last, after any load */
};

enum rule_kind {
    RULE_NO_INFO,   /* nothing is known here: follow the frame pointer; the places are unused */
    RULE_CALL,      /* `pc` is a return address */
    RULE_SIGNAL,    /* `pc` is the interrupted instruction itself */
    RULE_OUTERMOST, /* the thread's entry point; the places are unused */
};

/* Has no padding and zeros in what it does not use, so equal rules have equal bytes. */
struct unwind_rule {
    struct unwind_place cfa;
    struct unwind_place pc;
    struct unwind_place fp;
    struct unwind_place extra;
    __u64 kind; /* enum rule_kind */
};

/*
 * The learned rules, in memory that the kernel side reads and user space writes with no system
 * call.
 *
 * It is a set-associative cache of fixed size, so it never grows and a dropped entry is only a
 * miss. An entry is one word, which a reader sees whole: it gives the rule for a run of bytes
 * inside one 64-byte block of a file. A set is one cache line. Distinct rules are few, so they
 * stand apart.
 */
#pragma once

#include "bpf/rule.h"

#define RULE_BLOCK_BITS 6
#define RULE_BLOCK_SIZE (1U << RULE_BLOCK_BITS)
#define RULE_FILE_BITS 24
#define RULE_KEY_BITS (RULE_FILE_BITS + 32 - RULE_BLOCK_BITS)
#define RULE_SET_BITS 14
#define RULE_TAG_BITS (RULE_KEY_BITS - RULE_SET_BITS)
#define RULE_WAYS 8
#define RULES_MAX 8192

/*
 * An entry is, from the top: the tag, the bytes in the block before the run and after it, and the
 * rule's index. A spare bit above each count lets one subtraction compare all three.
 */
#define RULE_TAG_SHIFT (64 - RULE_TAG_BITS)
#define RULE_BEFORE_SHIFT (RULE_TAG_SHIFT - RULE_BLOCK_BITS - 1)
#define RULE_AFTER_SHIFT (RULE_BEFORE_SHIFT - RULE_BLOCK_BITS - 1)
#define RULE_SPARE_BITS                                                                            \
    ((__u64)RULE_BLOCK_SIZE << RULE_BEFORE_SHIFT | RULE_BLOCK_SIZE << RULE_AFTER_SHIFT)

struct rule_table {
    struct unwind_rule rules[RULES_MAX]; /* 0 stays RULE_NO_INFO, and as an index is a miss */
    __u64 sets[1 << RULE_SET_BITS][RULE_WAYS];
};

struct rule_key {
    __u64 tag;
    __u32 set;
};

static inline __attribute__((always_inline)) struct rule_key rule_key(__u32 file, __u32 offset)
{
    /* An odd multiplier permutes the keys, so set and tag together still tell them all apart. */
    __u64 key = (__u64)file << (32 - RULE_BLOCK_BITS) | offset >> RULE_BLOCK_BITS;
    __u64 mixed = key * 0x278dde6e5fd29ULL << (64 - RULE_KEY_BITS);
    return (struct rule_key){
        .set = mixed >> (64 - RULE_SET_BITS),
        .tag = mixed << RULE_SET_BITS >> RULE_TAG_SHIFT,
    };
}

/* `first` and `last` lie in one block. */
static inline __attribute__((always_inline)) __u64 rule_entry(struct rule_key key, __u32 first,
                                                              __u32 last, __u32 index)
{
    return key.tag << RULE_TAG_SHIFT | (first % RULE_BLOCK_SIZE) << RULE_BEFORE_SHIFT |
           (~last % RULE_BLOCK_SIZE) << RULE_AFTER_SHIFT | index;
}

/* The index of the rule, or 0. */
static inline __attribute__((always_inline)) __u32 rule_table_find(const struct rule_table *table,
                                                                   __u32 file, __u32 offset)
{
    struct rule_key key = rule_key(file, offset);
    const volatile __u64 *set = table->sets[key.set];
    __asm__("" : "+r"(set)); /* or clang works the address out again for each way */
    __u64 wanted = rule_entry(key, offset, offset, RULES_MAX - 1) | RULE_SPARE_BITS;
    for (int way = 0; way < RULE_WAYS; way++) {
        __u64 entry = set[way];
        if (((wanted - entry) & (~0ULL << RULE_TAG_SHIFT | RULE_SPARE_BITS)) == RULE_SPARE_BITS)
            return entry % RULES_MAX;
    }
    return 0;
}

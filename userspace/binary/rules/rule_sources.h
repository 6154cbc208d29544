/* The places that an unwind rule can come from, in the order in which they are tried. */
#pragma once

#include "binary/elf/elf_file.h"
#include "bpf/rule.h"

struct ranged_rule {
    struct range range;
    struct unwind_rule rule;
};

bool rule_from_cfi(const struct elf_file *file, Dwarf_CFI *cfi, uint64_t address,
                   struct ranged_rule *found);
bool rule_from_go(struct elf_file *file, uint64_t address, struct ranged_rule *found);
/* For code that no table describes, at worst RULE_NO_INFO. The range may reach into other code. */
void rule_from_code(struct elf_file *file, uint64_t address, struct ranged_rule *found);
/* For the same code, from one place on. `is_in_call` means the last byte of a call under way. */
bool rule_by_lookahead(const struct elf_file *file, uint64_t address, bool is_in_call,
                       struct ranged_rule *found);

#define PLACE_IN(reg, add)                                                                         \
    {                                                                                              \
        .base = (reg), .offset = (add)                                                             \
    }
#define PLACE_SAVED(reg, add)                                                                      \
    {                                                                                              \
        .base = (reg), .offset = (add), .load = 1                                                  \
    }

#if defined(__aarch64__)
#define RULE_AT_DEPTH(depth)                                                                       \
    {                                                                                              \
        PLACE_IN(REGISTER_SP, depth), PLACE_IN(REGISTER_EXTRA, 0), PLACE_IN(REGISTER_FP, 0),       \
            PLACE_IN(REGISTER_EXTRA, 0), RULE_CALL                                                 \
    }
#else
/* A function that has moved the stack pointer by `depth`, and changed no other register. */
#define RULE_AT_DEPTH(depth)                                                                       \
    {                                                                                              \
        PLACE_IN(REGISTER_SP, (depth) + 8), PLACE_SAVED(BASE_CFA, -8), PLACE_IN(REGISTER_FP, 0),   \
            PLACE_IN(REGISTER_EXTRA, 0), RULE_CALL                                                 \
    }
#endif

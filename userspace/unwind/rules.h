/* Writing to the table of learned rules, which the kernel side reads at the same time. */
#pragma once

#include "binary/binary.h"
#include "bpf/rule_table.h"
#include "profile/table.h"

struct rules {
    struct rule_table *shared;
    struct table indexes; /* of the distinct rules, as in shared->rules */
    uint32_t evictions;
};

void rules_init(struct rules *rules, struct rule_table *shared);
void rules_clear(struct rules *rules);
void rules_forget_all(struct rules *rules);

/* Keeps an answer for the code around the place that was asked about. */
void rules_learn(struct rules *rules, uint32_t file, const struct rule_query *answer);

/* NULL for a miss. */
static inline const struct unwind_rule *rules_find(const struct rules *rules, uint32_t file,
                                                   uint32_t offset)
{
    uint32_t index = rule_table_find(rules->shared, file, offset);
    return index ? &rules->shared->rules[index] : NULL;
}

#include "unwind/rules.h"

/*
 * A rule often holds for a whole function body. Its neighbourhood is likely to be met next, while
 * the far end of a huge function would only push out other rules.
 */
#define REACH 512

void rules_init(struct rules *rules, struct rule_table *shared)
{
    *rules = (struct rules){.shared = shared};
    table_init(&rules->indexes, sizeof(struct unwind_rule), sizeof(struct unwind_rule));
}

void rules_clear(struct rules *rules)
{
    table_clear(&rules->indexes);
}

void rules_forget_all(struct rules *rules)
{
    for (size_t set = 0; set < G_N_ELEMENTS(rules->shared->sets); set++) {
        for (size_t way = 0; way < RULE_WAYS; way++)
            __atomic_store_n(&rules->shared->sets[set][way], 0, __ATOMIC_RELAXED);
    }
    table_truncate(&rules->indexes, 1);
}

static uint32_t index_of(struct rules *rules, const struct unwind_rule *rule)
{
    uint32_t index = table_find(&rules->indexes, rule);
    if (index != NONE)
        return index;
    if (rules->indexes.count == RULES_MAX)
        rules_forget_all(rules);
    index = table_intern(&rules->indexes, rule);
    rules->shared->rules[index] = *rule;
    return index;
}

/* `first` and `last` lie in one block. */
static void insert(struct rules *rules, uint32_t file, uint32_t first, uint32_t last,
                   uint32_t index)
{
    struct rule_key key = rule_key(file, first);
    __u64 *set = rules->shared->sets[key.set];
    __u64 entry = rule_entry(key, first, last, index);
    size_t way = 0;
    while (way < RULE_WAYS && set[way] && set[way] != entry)
        way++;
    if (way == RULE_WAYS)
        way = rules->evictions++ % RULE_WAYS;
    __atomic_store_n(&set[way], entry, __ATOMIC_RELEASE);
}

void rules_learn(struct rules *rules, uint32_t file, const struct rule_query *answer)
{
    uint32_t index = index_of(rules, &answer->rule);
    uint64_t block = answer->offset & ~(RULE_BLOCK_SIZE - 1);
    uint64_t start = MAX(answer->start, block - MIN(block, REACH));
    uint64_t end = MIN(answer->end, block + RULE_BLOCK_SIZE + REACH);
    while (start < end) {
        uint64_t block_end = MIN(end, (start | (RULE_BLOCK_SIZE - 1)) + 1);
        insert(rules, file, start, block_end - 1, index);
        start = block_end;
    }
}

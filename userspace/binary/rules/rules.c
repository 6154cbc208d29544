/* The question about unwind rules: file offsets go in, and a rule with its range comes for each. */
#include "base/compare.h"
#include "binary/elf/debug_file.h"
#include "binary/handle.h"
#include "binary/reader/request.h"
#include "binary/rules/rule_sources.h"

struct rule_question {
    uint32_t offset;
    uint32_t kind; /* enum offset_kind */
};

struct rule_answer {
    uint32_t start;
    uint32_t end;
    struct unwind_rule rule;
};

static Dwarf_CFI *find_debug_frame(struct elf_file *file)
{
    return dwarf_getcfi(debug_file_dwarf(debug_file_with(file, "frame"), DWARF_FOR_FRAMES));
}

static bool rule_from_tables(struct elf_file *file, uint64_t address, struct ranged_rule *found)
{
    if (rule_from_cfi(file, elf_file_eh_frame(file), address, found) ||
        rule_from_go(file, address, found))
        return true;
    /* Go's .debug_frame is made from the same table, and says less. */
    return !file->go_table.value &&
           rule_from_cfi(file, LAZY_GET(file->debug_frame, find_debug_frame(file)), address, found);
}

static struct ranged_rule find_rule(struct elf_file *file, uint64_t address, enum offset_kind kind)
{
    struct ranged_rule found, other = {0};
    if (rule_from_tables(file, address, &found))
        return found;
    rule_from_code(file, address, &found);
    if (found.rule.kind == RULE_NO_INFO && kind != OFFSET_ANY) {
        found.range = (struct range){address, address + 1};
        return rule_by_lookahead(file, address, kind == OFFSET_IN_CALL, &other) ? other : found;
    }
    for (uint64_t at = address; at > found.range.start; at--)
        if (rule_from_tables(file, at - 1, &other))
            found.range.start = at;
    for (uint64_t at = address + 1; at < found.range.end; at++)
        if (rule_from_tables(file, at, &other))
            found.range.end = at;
    return found;
}

static struct rule_answer answer_one(struct elf_file *file, struct rule_question question)
{
    uint32_t offset = question.offset;
    if (!elf_file_is_native(file))
        return (struct rule_answer){0, UINT32_MAX};
    const GElf_Phdr *segment = elf_file_segment_at(file, offset);
    if (!segment)
        return (struct rule_answer){offset, offset + 1};
    uint64_t bias = segment->p_vaddr - segment->p_offset;
    struct ranged_rule found = find_rule(file, offset + bias, question.kind);
    return (struct rule_answer){
        .start = MAX(found.range.start, segment->p_vaddr) - bias,
        .end = MIN(MIN(found.range.end, segment->p_vaddr + segment->p_filesz) - bias, UINT32_MAX),
        .rule = found.rule,
    };
}

void rules_answer(struct elf_file *file, const void *question, size_t size, GByteArray *answer)
{
    const struct rule_question *places = question;
    struct rule_answer last = {0};
    for (size_t i = 0; i < size / sizeof *places; i++) {
        if (places[i].offset < last.start || places[i].offset >= last.end)
            last = answer_one(file, places[i]);
        g_byte_array_append(answer, (guint8 *)&last, sizeof last);
    }
}

static bool is_valid_place(struct unwind_place place)
{
    return place.load <= 1 &&
           (place.base < REGISTER_COUNT || place.base == BASE_CFA || place.base == BASE_LOST);
}

static bool is_valid_rule(const struct unwind_rule *rule)
{
    if (rule->kind == RULE_NO_INFO || rule->kind == RULE_OUTERMOST)
        return memcmp(rule, &(struct unwind_rule){.kind = rule->kind}, sizeof *rule) == 0;
    return (rule->kind == RULE_CALL || rule->kind == RULE_SIGNAL) && rule->cfa.base != BASE_CFA &&
           is_valid_place(rule->cfa) && is_valid_place(rule->pc) && is_valid_place(rule->fp) &&
           is_valid_place(rule->extra);
}

static void ask_about_file(struct binary_reader *reader, struct rule_query **queries, size_t count)
{
    g_autofree struct rule_question *places = g_new(struct rule_question, count);
    for (size_t i = 0; i < count; i++)
        places[i] = (struct rule_question){queries[i]->offset, queries[i]->kind};
    auto_message reply = MESSAGE();
    enum ask_result result = reader_ask(reader, queries[0]->binary, REQUEST_RULES, places,
                                        count * sizeof *places, &reply, NULL);
    bool answered = result == ASK_ANSWERED && reply.size == count * sizeof(struct rule_answer);

    for (size_t i = 0; i < count; i++) {
        struct rule_answer answer = {0, UINT32_MAX};
        if (answered)
            answer = ((struct rule_answer *)reply.body)[i];
        if (result == ASK_LATER || places[i].offset < answer.start ||
            places[i].offset >= answer.end || !is_valid_rule(&answer.rule))
            answer = (struct rule_answer){places[i].offset, places[i].offset + 1};
        queries[i]->start = answer.start;
        queries[i]->end = answer.end;
        queries[i]->rule = answer.rule;
        queries[i]->provisional = result == ASK_LATER;
    }
}

static int by_file_and_offset(const void *left, const void *right)
{
    const struct rule_query *a = *(struct rule_query *const *)left;
    const struct rule_query *b = *(struct rule_query *const *)right;
    return COMPARE(a->binary->id, b->binary->id) ?: COMPARE(a->offset, b->offset);
}

void binary_find_rules(struct binary_reader *reader, struct rule_query *queries, size_t count)
{
    if (count == 0)
        return;
    g_autofree struct rule_query **sorted = g_new(struct rule_query *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &queries[i];
    qsort(sorted, count, sizeof(struct rule_query *), by_file_and_offset);
    for (size_t first = 0, next = 1; first < count; next++) {
        if (next == count || sorted[next]->binary != sorted[first]->binary) {
            ask_about_file(reader, sorted + first, next - first);
            first = next;
        }
    }
}

#include "unwind/walk.h"

#include "unwind/script_frames.h"

void walk_init(struct walk *walk, const struct record *record, struct live_process *process,
               struct file_pool *files, struct runtimes *runtimes)
{
    locator_init(&walk->locator, process, files, (int64_t)record->time);
    memcpy(&walk->cursor, record_cursor(record), CURSOR_SENT_SIZE);
    struct attachments attachments = record_attachments(record);
    walk->memory = (struct stack_memory){
        .start = walk->cursor.values[REGISTER_SP] - RED_ZONE,
        .size = record->copy_size,
        .bytes = record_stack_copy(record),
        .other = attachments_next(&attachments, ATTACHED_STACK),
    };
    walk->frames = g_array_sized_new(FALSE, FALSE, sizeof(struct user_frame), 64);
    g_array_append_vals(walk->frames, record_user_frames(record), record->user_frames);
    walk->notes = g_array_new(FALSE, FALSE, sizeof(struct frame_note));
    g_array_append_vals(walk->notes, record_frame_notes(record), record->frame_notes);
    walk->runtimes = runtimes;
    walk->end = record->end;
}

void walk_clear(struct walk *walk)
{
    locator_clear(&walk->locator);
    g_array_unref(walk->frames);
    g_array_unref(walk->notes);
}

static bool locate(struct walk *walk, struct code_tables *tables)
{
    struct locator *locator = &walk->locator;
    uint64_t address = walk->cursor.address;
    if (mapping_contains(&locator->mapping, address))
        return true;
    if (!locator_search(locator, address))
        return false;
    /* The process may have moved on since the sample. */
    const struct mapping *now = address_space_find(locator->process->space, address);
    if (now && now->backing == locator->mapping.backing)
        code_tables_add(tables, locator->process, now, locator_file_id(locator));
    return true;
}

static enum walk_end step(struct walk *walk, const struct rules *rules, struct code_tables *tables,
                          struct rule_query *question)
{
    if (!locate(walk, tables))
        return WALK_LOST_TRACK;
    uint32_t file = locator_file_id(&walk->locator);
    if (file == FILE_NONE)
        return runtimes_step(walk->runtimes, walk->locator.process, &walk->cursor, &walk->memory,
                             walk->notes);
    uint32_t offset = locator_offset(&walk->locator, walk->cursor.address);
    const struct unwind_rule *rule = rules_find(rules, file, offset);
    if (rule)
        return step_by_rule(&walk->cursor, rule, &walk->memory);
    *question = (struct rule_query){walk->locator.file->binary, offset,
                                    walk->cursor.stepped ? OFFSET_IN_CALL : OFFSET_INSTRUCTION};
    return WALK_MISSED_RULE;
}

void walk_run(struct walk *walk, const struct rules *rules, struct code_tables *tables,
              const struct unwind_rule *answer, struct rule_query *question)
{
    struct cursor *cursor = &walk->cursor;
    walk->end =
        answer ? step_by_rule(cursor, answer, &walk->memory) : step(walk, rules, tables, question);
    while (walk->end == WALK_GOES_ON && walk->frames->len < USER_FRAMES_MAX) {
        struct user_frame frame = {cursor->address, cursor->values[REGISTER_SP]};
        g_array_append_val(walk->frames, frame);
        walk->end = step(walk, rules, tables, question);
    }
    if (walk->end == WALK_GOES_ON)
        walk->end = WALK_TOO_DEEP;
    else if (walk->end == WALK_UNREADABLE)
        walk->end = WALK_COPY_ENDED;
}

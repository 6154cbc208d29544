#include "unwind/code_tables.h"

#include "base/array.h"
#include "capture/record.h"

/* A JIT's many small mappings share a range when no more than this lies between them. */
#define GENERATED_GAP_MAX (16 * 1024 * 1024)
#define REPLACED_RANGES_MAX 16

struct replaced_range {
    uint64_t start;
    uint64_t end;
    uint32_t last_stale_version;
};

struct process_code {
    struct live_process *process;
    struct code_table table;
    GArray *replaced;
    uint32_t evictions;
};

struct code_tables {
    struct capture *capture;
    GHashTable *by_process;
    GHashTable *changed;
};

static void process_code_free(void *pointer)
{
    struct process_code *code = pointer;
    g_array_unref(code->replaced);
    g_free(code);
}

struct code_tables *code_tables_new(struct capture *capture)
{
    struct code_tables *tables = g_new(struct code_tables, 1);
    *tables = (struct code_tables){
        .capture = capture,
        .by_process = g_hash_table_new_full(NULL, NULL, NULL, process_code_free),
        .changed = g_hash_table_new(NULL, NULL),
    };
    return tables;
}

void code_tables_free(struct code_tables *tables)
{
    g_hash_table_unref(tables->by_process);
    g_hash_table_unref(tables->changed);
    g_free(tables);
}

static struct process_code *get_code(struct code_tables *tables, struct live_process *process)
{
    struct process_code *code = g_hash_table_lookup(tables->by_process, process);
    if (!code && !process->retired) {
        code = g_new0(struct process_code, 1);
        code->process = process;
        code->replaced = g_array_new(FALSE, FALSE, sizeof(struct replaced_range));
        g_hash_table_insert(tables->by_process, process, code);
        g_hash_table_add(tables->changed, code);
    }
    return code;
}

void code_tables_touch(struct code_tables *tables, struct live_process *process)
{
    get_code(tables, process);
}

static bool overlaps(const struct code_range *range, uint64_t start, uint64_t end)
{
    return range->start < end && start < range->end;
}

static struct code_range range_of(const struct mapping *mapping, uint32_t file)
{
    return (struct code_range){mapping->start, mapping->end, mapping->offset, file};
}

static bool agree(const struct code_range *a, const struct code_range *b)
{
    return a->file == b->file &&
           (a->file == FILE_NONE || a->start - a->offset == b->start - b->offset);
}

static void remove_range(struct code_table *table, uint32_t index)
{
    memmove(&table->ranges[index], &table->ranges[index + 1],
            (--table->count - index) * sizeof *table->ranges);
}

static bool was_replaced(const struct process_code *code, const struct code_range *range)
{
    ARRAY_FOREACH (const struct replaced_range, replaced, code->replaced) {
        if (overlaps(range, replaced->start, replaced->end))
            return true;
    }
    return false;
}

static bool can_join(const struct process_code *code, const struct code_range *low,
                     const struct code_range *high)
{
    if (low->file != FILE_NONE || high->file != FILE_NONE ||
        high->start - low->end > GENERATED_GAP_MAX ||
        was_replaced(code, &(struct code_range){low->end, high->start}))
        return false;
    const struct address_space *space = code->process->space;
    const struct mapping *between = address_space_next(space, low->end);
    while (between && between->start < high->start && !between->backing)
        between = address_space_next(space, between->end);
    return !between || between->start >= high->start;
}

void code_tables_add(struct code_tables *tables, struct live_process *process,
                     const struct mapping *mapping, uint32_t file)
{
    struct process_code *code = get_code(tables, process);
    struct code_range range = range_of(mapping, file);
    if (!code || was_replaced(code, &range))
        return;
    struct code_table *table = &code->table;
    uint32_t at = 0;
    while (at < table->count && table->ranges[at].end <= range.start)
        at++;
    if (at < table->count && table->ranges[at].start <= range.start &&
        table->ranges[at].end >= range.end && agree(&table->ranges[at], &range))
        return;

    g_hash_table_add(tables->changed, code);
    while (at < table->count && overlaps(&table->ranges[at], range.start, range.end))
        remove_range(table, at);
    if (at < table->count && can_join(code, &range, &table->ranges[at])) {
        range.end = table->ranges[at].end;
        remove_range(table, at);
    }
    if (at > 0 && can_join(code, &table->ranges[at - 1], &range)) {
        range.start = table->ranges[--at].start;
        remove_range(table, at);
    }
    if (table->count == CODE_RANGES_MAX) {
        uint32_t victim = code->evictions++ % CODE_RANGES_MAX;
        remove_range(table, victim);
        at -= victim < at;
    }
    memmove(&table->ranges[at + 1], &table->ranges[at], (table->count++ - at) * sizeof range);
    table->ranges[at] = range;
}

void code_tables_remove(struct code_tables *tables, const struct live_process *process)
{
    struct process_code *code = g_hash_table_lookup(tables->by_process, process);
    if (!code)
        return;
    if (code->table.version)
        capture_set_code_table(tables->capture, process->pid, NULL);
    g_hash_table_remove(tables->changed, code);
    g_hash_table_remove(tables->by_process, process);
}

void code_tables_empty_all(struct code_tables *tables)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tables->by_process);
    for (struct process_code *code; g_hash_table_iter_next(&all, NULL, (void **)&code);) {
        code->table.count = 0;
        g_hash_table_add(tables->changed, code);
    }
}

static gboolean publish(void *key, void *value, void *capture)
{
    struct process_code *code = key;
    struct code_table *table = &code->table;
    for (uint32_t i = table->count; i < CODE_RANGES_MAX; i++)
        table->ranges[i] = (struct code_range){CODE_RANGE_UNUSED, CODE_RANGE_UNUSED};
    table->image = code->process->image;
    table->version++;
    capture_set_code_table(capture, code->process->pid, table);
    return TRUE;
}

void code_tables_publish(struct code_tables *tables)
{
    g_hash_table_foreach_remove(tables->changed, publish, tables->capture);
}

bool code_tables_cover(const struct code_tables *tables, const struct live_process *process,
                       const struct mapping *mapping)
{
    const struct process_code *code = g_hash_table_lookup(tables->by_process, process);
    for (uint32_t i = 0; code && i < code->table.count; i++) {
        if (overlaps(&code->table.ranges[i], mapping->start, mapping->end))
            return true;
    }
    return false;
}

static void note_replaced(struct process_code *code, uint64_t start, uint64_t end)
{
    struct replaced_range replaced = {start, end, code->table.version};
    /* A wider range only sends more frames to user space. */
    if (code->replaced->len == REPLACED_RANGES_MAX) {
        struct replaced_range oldest = g_array_index(code->replaced, struct replaced_range, 0);
        replaced.start = MIN(start, oldest.start);
        replaced.end = MAX(end, oldest.end);
        g_array_remove_index(code->replaced, 0);
    }
    g_array_append_val(code->replaced, replaced);
}

void code_tables_replace(struct code_tables *tables, struct live_process *process,
                         const struct mapping *mapping, uint32_t file)
{
    struct process_code *code = get_code(tables, process);
    struct code_range range = range_of(mapping, file);
    for (uint32_t i = code->table.count; i-- > 0;) {
        const struct code_range *old = &code->table.ranges[i];
        if (overlaps(old, range.start, range.end) && !agree(old, &range)) {
            note_replaced(code, MAX(old->start, range.start), MIN(old->end, range.end));
            remove_range(&code->table, i);
            g_hash_table_add(tables->changed, code);
        }
    }
}

uint32_t code_tables_trusted_frames(const struct code_tables *tables,
                                    const struct live_process *process, const struct record *record)
{
    const struct process_code *code = g_hash_table_lookup(tables->by_process, process);
    uint32_t trusted = record->user_frames;
    if (!code || !record->table_version)
        return trusted;
    const struct user_frame *frames = record_user_frames(record);
    ARRAY_FOREACH (const struct replaced_range, replaced, code->replaced) {
        /* A frame in the range is itself right. The step from it used the old file's rule. */
        for (uint32_t i = 0; record->table_version <= replaced->last_stale_version && i < trusted;
             i++) {
            if (frames[i].address >= replaced->start && frames[i].address < replaced->end)
                trusted = i + 1;
        }
    }
    return trusted;
}

/* The hot lines of one function. Code without line numbers goes by address. */
#include "base/compare.h"
#include "profile/pattern.h"
#include "view/report.h"

struct line {
    uint32_t function; /* text, as is the next */
    uint32_t file;
    uint32_t line;
    uint32_t address;
    /* key ends */
    int64_t self;
    int64_t total;
    int64_t last_stack; /* so that a recursive line counts once */
    bool is_exact;      /* the function's whole name was typed */
};

struct lines {
    const char *typed;
    GRegex *pattern;
    struct strings strings;
    struct table rows;
    int64_t stacks_seen;
    bool any_exact;
};

static uint32_t copy_text(struct lines *lines, const struct profile *window, uint32_t text)
{
    const struct string_entry *entry = strings_entry(&window->strings, text);
    return strings_intern(&lines->strings, entry->text, entry->length);
}

static uint32_t find_line(struct lines *lines, const struct profile *window,
                          const struct frame *frame)
{
    const struct function *function = &profile_functions(window)[frame->function];
    uint32_t file =
        frame->line ? function->file : profile_libraries(window)[function->library].name;
    struct line line = {copy_text(lines, window, function->name), copy_text(lines, window, file),
                        frame->line, frame->line ? 0 : frame->address};
    line.is_exact = g_ascii_strcasecmp(profile_text(window, function->name), lines->typed) == 0;
    return table_intern(&lines->rows, &line);
}

static bool add_window(void *context, const struct selected *selected, GError **error)
{
    struct lines *lines = context;
    const struct profile *window = selected->window;
    const struct stack *stacks = profile_stacks(window);
    g_autofree bool *matches = g_new0(bool, window->functions.count);
    for (uint32_t id = 1; id < window->functions.count; id++)
        matches[id] = pattern_matches(lines->pattern,
                                      profile_text(window, profile_functions(window)[id].name));
    /* For each stack, the innermost part of it that ends in such a function. */
    g_autofree uint32_t *nearest = g_new0(uint32_t, window->stacks.count);
    for (uint32_t id = 1; id < window->stacks.count; id++)
        nearest[id] = matches[profile_frames(window)[stacks[id].frame].function]
                          ? id
                          : nearest[stacks[id].prefix];
    TABLE_FOREACH (const struct weighted_stack, row, &selected->stacks->rows) {
        lines->stacks_seen++;
        for (uint32_t at = nearest[row->stack]; at != NONE; at = nearest[stacks[at].prefix]) {
            uint32_t id = find_line(lines, window, &profile_frames(window)[stacks[at].frame]);
            struct line *line = table_row(&lines->rows, id);
            line->self += at == row->stack ? row->amount : 0;
            line->total += line->last_stack != lines->stacks_seen ? row->amount : 0;
            line->last_stack = lines->stacks_seen;
            lines->any_exact |= line->is_exact;
        }
    }
    return true;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;
    return COMPARE(b->total, a->total) ?: COMPARE(a->line, b->line) ?: COMPARE(a->address, b->address);
}

static void write_lines(struct sheet *sheet, struct lines *lines)
{
    static const struct sheet_column columns[] = {
        {NULL, "SELF", CELL_SHARE},      {"self", "", CELL_AMOUNT},
        {NULL, "TOTAL", CELL_SHARE},     {"total", "", CELL_AMOUNT},
        {"file", NULL, CELL_TEXT},       {"line", NULL, CELL_COUNT},
        {"address", NULL, CELL_COUNT},   {NULL, "LINE", CELL_TEXT, 32},
        {"name", "FUNCTION", CELL_TEXT}, {0}};
    qsort(table_row(&lines->rows, 1), lines->rows.count - 1, sizeof(struct line), heaviest_first);
    sheet_begin(sheet, "lines", columns);
    TABLE_FOREACH (const struct line, line, &lines->rows) {
        const char *file = strings_entry(&lines->strings, line->file)->text;
        g_autofree char *place =
            line->line ? g_strdup_printf("%s:%u", report_short_place(file), line->line)
                       : g_strdup_printf("%s+0x%x", file, line->address);
        if (line->is_exact == lines->any_exact)
            sheet_row(sheet, (union cell[]){
                                 {line->self},
                                 {line->self},
                                 {line->total},
                                 {line->total},
                                 {.text = file},
                                 {line->line},
                                 {line->address},
                                 {.text = place},
                                 {.text = strings_entry(&lines->strings, line->function)->text}});
    }
    sheet_end(sheet);
}

bool report_write_lines(struct sheet *sheet, const struct selection *selection, const char *typed,
                        GError **error)
{
    g_autoptr(GRegex) pattern = pattern_for_function(typed);
    if (!pattern)
        return fail_usage(error, "--lines: the pattern is too long");
    struct lines lines = {typed, pattern};
    strings_init(&lines.strings);
    table_init(&lines.rows, sizeof(struct line), KEY_BEFORE(line, self));
    bool ok = selection_weigh(selection, DETAIL_STACKS, add_window, &lines, error) &&
              (lines.rows.count > 1 ||
               fail(error, "no function matches '%s'; without --lines they are listed", typed));
    if (ok)
        write_lines(sheet, &lines);
    table_clear(&lines.rows);
    strings_clear(&lines.strings);
    return ok;
}

/*
 * The frame and stack tables. A sample takes its colour from its leaf, so for a label's category
 * to show, the native frames under it are written a second time with no category of their own.
 */
#include "export/firefox/document.h"

struct frames {
    const struct document *document;
    uint32_t *ids;   /* the frame of each row; rows past the profile's own inherit their category */
    uint32_t *twins; /* by frame: that second row, or 0 */
    size_t count;
};

static enum function_kind kind_of(const struct profile *profile, const struct frame *frame)
{
    return frame->function != NONE ? profile_functions(profile)[frame->function].kind
                                   : FUNCTION_NOTE;
}

static void write_stack_table(struct frames *frames)
{
    struct sink *out = frames->document->out;
    const struct profile *profile = frames->document->profile;
    const struct stack *stacks = profile_stacks(profile);
    size_t count = profile->stacks.count;
    g_autofree bool *tinted = g_new0(bool, count);
    json_open(out, "stackTable", '{');
    json_open(out, "frame", '[');
    for (size_t id = 0; id < count; id++) {
        uint32_t row = stacks[id].frame;
        if (profile->categories.count > 1) {
            const struct frame *frame = &profile_frames(profile)[row];
            enum function_kind kind = kind_of(profile, frame);
            bool inherits = tinted[stacks[id].prefix] && frame->category == NONE &&
                            (kind == FUNCTION_NATIVE || kind == FUNCTION_LABEL);
            tinted[id] = inherits || (kind == FUNCTION_LABEL && frame->category != NONE);
            if (inherits && !frames->twins[row]) {
                frames->twins[row] = frames->count;
                frames->ids[frames->count++] = row;
            }
            row = inherits ? frames->twins[row] : row;
        }
        json_int(out, NULL, row);
    }
    json_close(out, ']');
    JSON_COLUMN(out, "prefix", count, json_int_if(out, NULL, stacks[i].prefix, stacks[i].prefix));
    json_close_table(out, count);
}

static int64_t address_of(const struct profile *profile, const struct frame *frame)
{
    bool has_library = profile_functions(profile)[frame->function].library != NONE;
    return has_library && frame->address && frame->address <= INT32_MAX ? (int64_t)frame->address
                                                                        : -1;
}

static struct category_index category_of(const struct document *document, const struct frame *frame)
{
    return categories_find(document->categories, frame->category,
                           kind_of(document->profile, frame));
}

static void write_frame_table(const struct frames *frames, const uint32_t *symbols)
{
    const struct document *document = frames->document;
    struct sink *out = document->out;
    const struct frame *rows = profile_frames(document->profile);
    const uint32_t *ids = frames->ids;
    size_t count = frames->count;
    size_t own = document->profile->frames.count;
    json_open(out, "frameTable", '{');
    JSON_COLUMN(out, "func", count, json_int(out, NULL, rows[ids[i]].function));
    JSON_COLUMN(out, "address", count,
                json_int(out, NULL, address_of(document->profile, &rows[ids[i]])));
    JSON_COLUMN(out, "inlineDepth", count,
                json_int(out, NULL, MIN(rows[ids[i]].inline_depth, UINT8_MAX)));
    JSON_COLUMN(out, "category", count,
                json_int_if(out, NULL, i < own, category_of(document, &rows[ids[i]]).category));
    JSON_COLUMN(out, "subcategory", count,
                json_int_if(out, NULL, i < own, category_of(document, &rows[ids[i]]).subcategory));
    JSON_COLUMN(
        out, "nativeSymbol", count,
        json_int_if(out, NULL, symbols[rows[ids[i]].symbol], symbols[rows[ids[i]].symbol] - 1));
    JSON_COLUMN(out, "line", count, json_int_if(out, NULL, rows[ids[i]].line, rows[ids[i]].line));
    json_repeat(out, "column", count, "null");
    json_repeat(out, "innerWindowID", count, "0");
    json_repeat(out, "originalLocation", count, "null");
    json_close_table(out, count);
}

void firefox_write_stacks(struct document *document, const uint32_t *symbol_indexes)
{
    size_t count = document->profile->frames.count;
    g_autofree uint32_t *ids = g_new(uint32_t, 2 * count);
    g_autofree uint32_t *twins = g_new0(uint32_t, count);
    for (size_t id = 0; id < count; id++)
        ids[id] = id;
    struct frames frames = {document, ids, twins, count};
    write_stack_table(&frames);
    write_frame_table(&frames, symbol_indexes);
}

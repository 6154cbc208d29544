/* A flame graph as a plain picture: callers on top, siblings by name, details in tooltips. */
#include "base/text.h"
#include "export/flame.h"
#include "export/format.h"

#define WIDTH 1200
#define MARGIN 10
#define HEADER 44
#define ROW 17
#define LETTER_WIDTH 6.7
#define NARROWEST 0.1

/* At most `letters` of it. */
static void write_text(struct sink *out, const char *text, glong letters)
{
    g_autofree char *printable = text_printable(text);
    g_autoptr(GString) shown = g_string_new(printable);
    if (g_utf8_strlen(printable, -1) > letters) {
        g_string_truncate(shown, g_utf8_offset_to_pointer(printable, letters - 1) - printable);
        g_string_append(shown, "…");
    }
    g_autofree char *escaped = g_markup_escape_text(shown->str, -1);
    sink_text(out, escaped);
}

static void write_colour(struct sink *out, const struct call_tree *tree, const char *name,
                         uint32_t kind, struct change change)
{
    static const unsigned colours[] = {
        [FUNCTION_NATIVE] = 0xf0b060, [FUNCTION_KERNEL] = 0xe89088, [FUNCTION_JIT] = 0x80c8b8,
        [FUNCTION_SCRIPT] = 0x98cc78, [FUNCTION_LABEL] = 0xc0a0e0,  [FUNCTION_WAIT] = 0x88b8e8,
        [FUNCTION_NOTE] = 0xc8c8c8,   [CALLEE_GROUP] = 0xb0bcd0,
    };
    unsigned colour = colours[kind] + g_str_hash(name) % 16 * 0x010101;
    if (tree->compares) {
        double size = (double)ABS(change.new - change.old) / (double)MAX(change.new, change.old);
        unsigned pale = 0xd8 - (unsigned)(0x68 * size);
        colour = change_is_noise(change)   ? 0xdddddd
                 : change.new > change.old ? 0xff0000 | pale << 8 | pale
                                           : pale << 16 | (pale + 0x18) << 8 | 0xff;
    }
    sink_printf(out, "#%06x", colour);
}

struct box {
    double left;
    double width; /* 0 if it is not drawn */
    uint32_t depth;
};

static void write_box(struct sink *out, const struct call_tree *tree, const struct branch *branches,
                      uint32_t id, struct box box, uint32_t top)
{
    const struct callee *callee = call_tree_callee(tree, call_tree_calls(tree)[id].callee);
    const char *name = id ? call_tree_text(tree, callee->name) : "all";
    struct change change = call_tree_change(tree, branches[id].total);
    sink_text(out, "<g><title>");
    write_text(out, name, G_MAXLONG);
    sink_printf(out, " (%s, ", measure_text(tree->measure, change.new).text);
    if (tree->measure == MEASURE_CPU && !tree->compares)
        sink_printf(out, "%s samples, ",
                    units_count(flame_samples(&tree->sides[SIDE_NEW], change.new)).text);
    sink_printf(out, "%.2f%%", 100 * box.width / (WIDTH - 2 * MARGIN));
    if (tree->compares)
        sink_printf(out, "; was %s%s", measure_text(tree->measure, change.old).text,
                    change_is_noise(change) ? ", within noise" : "");
    sink_printf(out,
                ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"",
                box.left, top, box.width - MIN(box.width / 4, 0.6), ROW - 1);
    write_colour(out, tree, name, id ? callee->kind : CALLEE_GROUP, change);
    sink_text(out, "\"/>");
    glong letters = (glong)((box.width - 6) / LETTER_WIDTH);
    if (letters >= 3) {
        sink_printf(out, "<text x=\"%.2f\" y=\"%u\">", box.left + 3, top + ROW - 5);
        write_text(out, name, letters);
        sink_text(out, "</text>");
    }
    sink_text(out, "</g>\n");
}

static void write_header(struct sink *out, const struct call_tree *tree, uint32_t height)
{
    g_autofree char *new = flame_describe(tree, SIDE_NEW);
    sink_printf(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                "<text x=\"%d\" y=\"18\" font-size=\"13\">%s</text>\n",
                WIDTH, height, WIDTH, height, MARGIN, new);
    if (!tree->compares)
        return;
    g_autofree char *old = flame_describe(tree, SIDE_OLD);
    sink_printf(out,
                "<text x=\"%d\" y=\"34\">Against %s. Red grew, blue shrank, grey is within "
                "noise.</text>\n",
                MARGIN, old);
}

void flame_write_svg(struct sink *out, const struct call_tree *tree)
{
    g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_BY_NAME);
    g_autofree struct box *boxes = g_new0(struct box, tree->calls.count);
    boxes[0] = (struct box){MARGIN, tree->sides[SIDE_NEW].total ? WIDTH - 2 * MARGIN : 0};
    double scale = boxes[0].width / (double)MAX(tree->sides[SIDE_NEW].total, 1);
    uint32_t deepest = 0;
    for (uint32_t id = 0; id < tree->calls.count; id++) {
        if (boxes[id].width < NARROWEST)
            continue;
        deepest = MAX(deepest, boxes[id].depth);
        double left = boxes[id].left;
        for (uint32_t call = branches[id].first; call != NONE; call = branches[call].next) {
            boxes[call] = (struct box){left, scale * (double)branches[call].total[SIDE_NEW],
                                       boxes[id].depth + 1};
            left += boxes[call].width;
        }
    }
    write_header(out, tree, HEADER + (deepest + 1) * ROW + MARGIN);
    for (uint32_t id = 0; id < tree->calls.count; id++) {
        if (boxes[id].width >= NARROWEST)
            write_box(out, tree, branches, id, boxes[id], HEADER + boxes[id].depth * ROW);
    }
    sink_text(out, "</svg>\n");
}

void svg_write(struct sink *out, const struct profile *profile,
               const struct export_options *options)
{
    AUTO(call_tree) tree = call_tree_of(profile, options->measure, BY_PROCESS);
    flame_write_svg(out, tree);
}

/* Folded stacks: `process;outermost;...;leaf WEIGHT`, each distinct line once. */
#include "base/text.h"
#include "export/format.h"

/* A line up to one of its names. Stacks that differ only in addresses share it. */
struct node {
    uint32_t parent;
    uint32_t name; /* in `names` */
};

struct line {
    uint32_t process; /* in `names` */
    uint32_t node;
    /* key ends */
    int64_t weight;
};

struct folding {
    const struct profile *profile;
    struct strings names;
    uint32_t *plain_names;  /* by text id */
    uint32_t *kernel_names; /* by text id */
    struct table nodes;
    struct table lines;
};

static uint32_t fold_name(struct folding *folding, uint32_t text, bool kernel)
{
    uint32_t *known = kernel ? &folding->kernel_names[text] : &folding->plain_names[text];
    if (*known == NONE) {
        g_autofree char *printable = text_printable(export_name(folding->profile, text));
        g_autoptr(GString) name = g_string_new(g_strdelimit(printable, ";", ':'));
        g_string_append(name, kernel ? "_[k]" : "");
        *known = strings_intern(&folding->names, name->str, name->len);
    }
    return *known;
}

static void gather_lines(struct folding *folding, enum measure measure)
{
    const struct profile *profile = folding->profile;
    g_autofree uint32_t *node_of = g_new0(uint32_t, profile->stacks.count);
    /* Row 0 too: a sample without a stack reads "[unknown]", as it does in JSON. */
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile_stacks(profile)[id];
        const struct function *function =
            &profile_functions(profile)[profile_frames(profile)[stack->frame].function];
        struct node node = {stack->prefix != NONE ? node_of[stack->prefix] : NONE,
                            fold_name(folding, function->name, function->kind == FUNCTION_KERNEL)};
        node_of[id] = table_intern(&folding->nodes, &node);
    }
    AUTO(weighted_stacks) stacks = weighted_stacks_new(profile, measure);
    TABLE_FOREACH (const struct weighted_stack, row, &stacks->rows) {
        uint32_t process = profile_threads(profile)[row->thread].process;
        struct line key = {fold_name(folding, profile_processes(profile)[process].name, false),
                           node_of[row->stack]};
        struct line *line = table_intern_row(&folding->lines, &key);
        line->weight += row->count;
    }
}

static void write_name(struct sink *out, const struct folding *folding, uint32_t name)
{
    const struct string_entry *entry = strings_entry(&folding->names, name);
    sink_write(out, entry->text, entry->length);
}

static void write_lines(struct sink *out, const struct folding *folding)
{
    const struct node *nodes = folding->nodes.rows;
    g_autofree uint32_t *path = g_new(uint32_t, folding->nodes.count);
    TABLE_FOREACH (const struct line, line, &folding->lines) {
        if (line->weight <= 0 || out->error)
            continue;
        size_t depth = 0;
        for (uint32_t node = line->node; node != NONE; node = nodes[node].parent)
            path[depth++] = nodes[node].name;
        write_name(out, folding, line->process);
        while (depth) {
            sink_char(out, ';');
            write_name(out, folding, path[--depth]);
        }
        sink_char(out, ' ');
        sink_decimal(out, line->weight);
        sink_char(out, '\n');
    }
}

void folded_write(struct sink *out, const struct profile *profile,
                  const struct export_options *options)
{
    g_autofree uint32_t *plain_names = g_new0(uint32_t, profile->strings.entries.count);
    g_autofree uint32_t *kernel_names = g_new0(uint32_t, profile->strings.entries.count);
    struct folding folding = {profile, .plain_names = plain_names, .kernel_names = kernel_names};
    strings_init(&folding.names);
    table_init(&folding.nodes, sizeof(struct node), KEY_WHOLE(node));
    table_init(&folding.lines, sizeof(struct line), KEY_BEFORE(line, weight));
    gather_lines(&folding, options->measure);
    write_lines(out, &folding);
    table_clear(&folding.lines);
    table_clear(&folding.nodes);
    strings_clear(&folding.names);
}

#include "view/top.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "profile/merge.h"
#include "view/report.h"

#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_REST "\033[J"
#define REVERSE "\033[7m"
#define PLAIN "\033[m"
#define PRINTED_ROWS 32
#define BAR_WIDTH 20

struct top {
    const struct filter *filter;
    GMutex lock;
    struct call_tree *tree;
    bool has_screen;
    struct termios saved_terminal;
    guint key_watch;
    /* The keys change these. */
    char *chosen_pid; /* NULL for all processes */
    bool by_total;
    bool is_frozen;
};

static const char *name_of(const struct call_tree *tree, uint32_t call)
{
    return call_tree_text(tree, call_tree_callee(tree, call_tree_calls(tree)[call].callee)->name);
}

/* The calls that stand for all processes and then for each, busiest first. */
static GArray *list_processes(const struct top *top, const struct branch *branches, guint *chosen)
{
    GArray *calls = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_array_set_size(calls, 1);
    *chosen = 0;
    for (uint32_t id = branches[NONE].first; id != NONE; id = branches[id].next) {
        if (g_strcmp0(name_of(top->tree, id), top->chosen_pid) == 0)
            *chosen = calls->len;
        g_array_append_val(calls, id);
    }
    return calls;
}

static void write_process(struct sink *out, const struct call_tree *tree,
                          const struct branch *branches, uint32_t id)
{
    const struct call_side *side = &tree->sides[SIDE_NEW];
    double cpu = (double)branches[id].total[SIDE_NEW];
    sink_printf(out, " %6.1f%% %10s  ", 100 * cpu / (double)MAX(side->duration, 1),
                id ? name_of(tree, id) : "");
    for (int i = 0; i < BAR_WIDTH; i++)
        sink_text(out, i + 0.5 < BAR_WIDTH * cpu / (double)MAX(side->total, 1) ? "■" : " ");
    sink_text(out, "  ");
    uint32_t name = branches[id].first;
    sheet_write_text(out, id ? name_of(tree, name) : "all", 16);
    if (id && !g_str_equal(name_of(tree, branches[name].first), FACET_NONE))
        sheet_write_text(out, name_of(tree, branches[name].first), 0);
}

static void write_screen(struct sink *out, const struct top *top, int rows)
{
    const struct call_tree *tree = top->tree;
    g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_HEAVIEST_FIRST);
    g_autofree char *heading = flame_describe(tree, SIDE_NEW);
    sink_printf(
        out, "%s%s\n%s\n %7s %10s  %*s  PROCESS\n", heading, top->is_frozen ? " (frozen)" : "",
        top->has_screen ? "up, down: process   t: self or total   space: freeze   q: quit" : "",
        "CPU", "PID", BAR_WIDTH, "");
    guint chosen = 0;
    g_autoptr(GArray) processes = list_processes(top, branches, &chosen);
    guint shown = MIN(processes->len, (guint)MAX(rows / 3, 2));
    guint first = chosen < shown ? 0 : chosen + 1 - shown;
    for (guint i = first; i < first + shown; i++) {
        bool is_marked = top->has_screen && i == chosen;
        sink_text(out, is_marked ? REVERSE : "");
        write_process(out, tree, branches, g_array_index(processes, uint32_t, i));
        sink_text(out, is_marked ? PLAIN "\n" : "\n");
    }
    sink_char(out, '\n');
    uint32_t call = g_array_index(processes, uint32_t, chosen);
    struct sheet sheet = {out, false, MEASURE_CPU, branches[call].total[SIDE_NEW],
                          rows - (int)shown - 6};
    report_write_functions(&sheet, tree, branches, call, top->by_total);
}

static void draw(const struct top *top)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    AUTO(sink) out = sink_new(NULL, bytes, false);
    write_screen(out, top, size.ws_row ?: PRINTED_ROWS);
    sink_flush(out);
    g_autoptr(GString) text = g_string_new_len((const char *)bytes->data, bytes->len);
    if (top->has_screen)
        g_string_replace(text, "\n", CLEAR_LINE "\n", 0);
    printf(top->has_screen ? HOME "%s" CLEAR_REST : "%s\n", text->str);
    if (fflush(stdout) != 0)
        kill(getpid(), SIGINT);
}

static void choose_process(struct top *top, int step)
{
    g_autofree struct branch *branches = call_tree_branches(top->tree, BRANCHES_HEAVIEST_FIRST);
    guint chosen = 0;
    g_autoptr(GArray) processes = list_processes(top, branches, &chosen);
    uint32_t call =
        g_array_index(processes, uint32_t, CLAMP((int)chosen + step, 0, (int)processes->len - 1));
    g_free(top->chosen_pid);
    top->chosen_pid = call ? g_strdup(name_of(top->tree, call)) : NULL;
}

static gboolean on_keys(int fd, GIOCondition condition, void *context)
{
    struct top *top = context;
    char keys[64];
    ssize_t count = read(fd, keys, sizeof keys);
    if (count <= 0 || memchr(keys, 'q', count) || memchr(keys, 'Q', count)) {
        kill(getpid(), SIGINT);
        top->key_watch = 0;
        return G_SOURCE_REMOVE;
    }
    g_mutex_lock(&top->lock);
    for (ssize_t i = 0; i < count; i++) {
        /* The arrow keys end in A and B. */
        if (keys[i] == 'A' || keys[i] == 'k' || keys[i] == 'B' || keys[i] == 'j')
            choose_process(top, keys[i] == 'A' || keys[i] == 'k' ? -1 : 1);
        top->by_total ^= keys[i] == 't';
        top->is_frozen ^= keys[i] == ' ';
    }
    draw(top);
    g_mutex_unlock(&top->lock);
    return G_SOURCE_CONTINUE;
}

/* Only once there is something to show, so that an error at the start stays readable. */
static void take_screen(struct top *top)
{
    top->has_screen = isatty(STDOUT_FILENO) && tcgetattr(STDIN_FILENO, &top->saved_terminal) == 0;
    if (!top->has_screen)
        return;
    struct termios raw = top->saved_terminal;
    raw.c_lflag &= ~(ICANON | ECHO);
    raw.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    fputs(ENTER_SCREEN, stdout);
    top->key_watch = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_keys, top);
}

void top_show(void *context, const struct profile *window)
{
    struct top *top = context;
    AUTO(profile) chosen = profile_new();
    profile_merge(chosen, window);
    filter_apply(top->filter, chosen);
    AUTO(call_tree)
    tree = call_tree_of(chosen, MEASURE_CPU, (const char *const[]){"pid", "process", "pod", NULL});
    g_mutex_lock(&top->lock);
    if (!top->tree)
        take_screen(top);
    if (!top->is_frozen || !top->tree) {
        g_clear_pointer(&top->tree, call_tree_free);
        top->tree = g_steal_pointer(&tree);
    }
    draw(top);
    g_mutex_unlock(&top->lock);
}

struct top *top_new(const struct filter *filter)
{
    struct top *top = g_new0(struct top, 1);
    top->filter = filter;
    g_mutex_init(&top->lock);
    return top;
}

void top_free(struct top *top)
{
    g_clear_handle_id(&top->key_watch, g_source_remove);
    if (top->has_screen) {
        fputs(LEAVE_SCREEN, stdout);
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &top->saved_terminal);
    }
    g_clear_pointer(&top->tree, call_tree_free);
    g_mutex_clear(&top->lock);
    g_free(top->chosen_pid);
    g_free(top);
}

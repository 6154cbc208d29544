#include "store/runs.h"

#include "base/array.h"
#include "base/compare.h"
#include "base/log.h"
#include "base/moment.h"
#include "store/store.h"

#define RUNS_SHOWN 8

static struct run *find(const GArray *runs, uint64_t id)
{
    for (guint i = runs->len; i > 0; i--) {
        if (g_array_index(runs, struct run, i - 1).id == id)
            return &g_array_index(runs, struct run, i - 1);
    }
    return NULL;
}

static int compare_ends(const void *left, const void *right)
{
    return COMPARE(((const struct run *)left)->end, ((const struct run *)right)->end);
}

GArray *runs_list(const GArray *windows)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    ARRAY_FOREACH (const struct window_entry, entry, windows) {
        struct run *run = find(runs, entry->run);
        struct run first = {entry->run, entry->start, entry->end, entry->host, entry->source, 1};
        if (run) {
            run->end = MAX(run->end, entry->end);
            run->windows++;
        } else {
            g_array_append_val(runs, first);
        }
    }
    g_array_sort(runs, compare_ends);
    return runs;
}

/* Whether a later run of its folder replaced it, rather than ran beside it on another host. */
static bool is_superseded(const struct run *run, const GArray *later_runs)
{
    bool is_newest = true;
    ARRAY_FOREACH (const struct run, later, later_runs) {
        if (later->source != run->source)
            continue;
        if (later->host == run->host || (is_newest && later->start >= run->end))
            return true;
        is_newest = false;
    }
    return false;
}

static GArray *find_latest(const GArray *runs)
{
    GArray *latest = g_array_new(FALSE, FALSE, sizeof(struct run));
    for (guint i = runs->len; i > 0; i--) {
        const struct run *run = &g_array_index(runs, struct run, i - 1);
        if (!is_superseded(run, latest))
            g_array_append_val(latest, *run);
    }
    return latest;
}

GArray *runs_latest(const GArray *windows)
{
    g_autoptr(GArray) in_folders = window_list_new();
    ARRAY_FOREACH (const struct window_entry, entry, windows) {
        if (!entry->named)
            window_list_add(in_folders, entry);
    }
    g_autoptr(GArray) runs = runs_list(in_folders);
    g_autoptr(GArray) latest = find_latest(runs);
    ARRAY_FOREACH (const struct run, run, latest)
        log_info("reading the latest run%s%s, %08x: %s from %s, %u of %u window%s",
                 latest->len > 1 ? " of " : "", latest->len > 1 ? run->host : "",
                 profile_short_run(run->id), units_duration(run->end - run->start).text,
                 moment_text(run->start).text, run->windows, windows->len,
                 windows->len == 1 ? "" : "s");
    GArray *chosen = window_list_new();
    ARRAY_FOREACH (const struct window_entry, entry, windows) {
        if (entry->named || find(latest, entry->run))
            window_list_add(chosen, entry);
    }
    return chosen;
}

static bool is_called(const GArray *runs, guint index, const char *name)
{
    g_autofree char *id =
        g_strdup_printf("%08x", profile_short_run(g_array_index(runs, struct run, index).id));
    g_autofree char *word = g_strstrip(g_ascii_strdown(name, -1));
    return g_str_equal(word, "all") || g_str_has_prefix(id, word) ||
           ((g_str_equal(word, "latest") || g_str_equal(word, "last")) && index + 1 == runs->len) ||
           (g_str_equal(word, "previous") && index + 2 == runs->len);
}

static bool refuse(const GArray *runs, const char *name, const char *fault, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(runs->len, RUNS_SHOWN); i++) {
        const struct run *run = &g_array_index(runs, struct run, runs->len - 1 - i);
        g_string_append_printf(list, "%s%08x (%s, %s)", i ? ", " : "", profile_short_run(run->id),
                               moment_text(run->start).text,
                               units_duration(run->end - run->start).text);
    }
    if (runs->len > RUNS_SHOWN)
        g_string_append_printf(list, " and %u older ones", runs->len - RUNS_SHOWN);
    return fail(error, "%s '%s'; there %s: %s", fault, name, runs->len == 1 ? "is only" : "are",
                list->str);
}

static bool add_called(GArray *called, const GArray *runs, const char *name, GError **error)
{
    guint before = called->len;
    for (guint i = 0; i < runs->len; i++) {
        if (is_called(runs, i, name))
            g_array_append_val(called, g_array_index(runs, struct run, i));
    }
    if (called->len > before + 1 && g_ascii_strcasecmp(name, "all") != 0)
        return refuse(runs, name, "several runs begin with", error);
    return called->len > before || refuse(runs, name, "no run is called", error);
}

GArray *runs_choose(const GArray *windows, char **names, GError **error)
{
    g_autoptr(GArray) runs = runs_list(windows);
    g_autoptr(GArray) called = g_array_new(FALSE, FALSE, sizeof(struct run));
    for (; *names; names++) {
        if (!add_called(called, runs, *names, error))
            return NULL;
    }
    GArray *chosen = window_list_new();
    ARRAY_FOREACH (const struct window_entry, entry, windows) {
        if (find(called, entry->run))
            window_list_add(chosen, entry);
    }
    return chosen;
}

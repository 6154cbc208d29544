#include "view/site.h"

#include <sys/stat.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "export/format.h"
#include "export/json.h"
#include "store/runs.h"
#include "view/diff.h"
#include "view/query.h"
#include "view/timeline.h"

/* More would take seconds to read, so some windows stand for all until the page asks for all. */
#define MOST_BYTES_AT_ONCE (96 << 20)

struct site {
    const char *const *paths;
    struct reader *reader;
    int64_t changed; /* when the data last changed, as of the reader */
};

static int64_t last_change(const char *const *paths)
{
    int64_t latest = 0;
    for (struct stat status; *paths; paths++) {
        if (stat(*paths, &status) == 0)
            latest = MAX(latest, status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec);
    }
    return latest;
}

static bool refresh(struct site *site, GError **error)
{
    int64_t changed = last_change(site->paths);
    if (site->reader && changed == site->changed)
        return true;
    g_clear_pointer(&site->reader, reader_free);
    site->reader = reader_open(site->paths, error);
    /* A file's time is coarse: a change that follows at once may leave it as it is. */
    site->changed = ABS(clock_unix() - changed) < 20 * MILLISECOND ? 0 : changed;
    return site->reader;
}

struct site *site_new(const char *const *paths, GError **error)
{
    AUTO(site) site = g_new0(struct site, 1);
    site->paths = paths;
    return refresh(site, error) ? g_steal_pointer(&site) : NULL;
}

void site_free(struct site *site)
{
    g_clear_pointer(&site->reader, reader_free);
    g_free(site);
}

struct question {
    const struct reader *reader;
    struct http_request *request;
    struct filter_terms terms;
    struct sink *out;
};

static char *argument(const struct question *question, const char *name)
{
    return (char *)http_request_argument(question->request, name);
}

/* Rounded outwards, since the page counts in milliseconds. */
static void write_span(struct sink *out, struct span span)
{
    json_int(out, "since", span.since / MILLISECOND);
    json_int(out, "until", (span.until + MILLISECOND - 1) / MILLISECOND);
}

static bool answer_history(const struct question *question, GError **error)
{
    g_autoptr(GArray) runs = runs_list(question->reader->windows);
    const struct run *latest = &g_array_index(runs, struct run, runs->len - 1);
    write_span(question->out, window_list_span(question->reader->windows));
    json_open(question->out, "latest", '{');
    write_span(question->out, (struct span){latest->start, latest->end});
    json_close(question->out, '}');
    return true;
}

static bool answer_timeline(const struct question *question, GError **error)
{
    return timeline_write(question->out, question->reader, question->terms,
                          argument(question, "by") ?: "process", error);
}

/* Returns how many windows each one that is left stands for. */
static double thin_out(struct selection *selection)
{
    int64_t bytes = 0;
    ARRAY_FOREACH (const struct window_entry, entry, selection->windows)
        bytes += entry->size;
    guint count = selection->windows->len;
    guint wanted = MAX(count * (int64_t)MOST_BYTES_AT_ONCE / MAX(bytes, MOST_BYTES_AT_ONCE), 1);
    g_autoptr(GArray) all = g_steal_pointer(&selection->windows);
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    selection->windows = window_list_new();
    /* One at random from each stretch, so that no host or recurring job is always missed. */
    for (uint64_t i = 0; i < wanted; i++) {
        int index =
            g_rand_int_range(random, (int)(i * count / wanted), (int)((i + 1) * count / wanted));
        window_list_add(selection->windows, &g_array_index(all, struct window_entry, index));
    }
    return (double)count / wanted;
}

static bool add_side(const struct question *question, const struct filter_terms *terms,
                     struct call_tree *tree, enum side which, struct marker_stats *markers,
                     GError **error)
{
    AUTO(selection) selection = selection_new(question->reader, terms, error);
    if (!selection)
        return false;
    struct span span = selection_span(selection);
    int64_t duration = selection_duration(selection);
    struct call_side *side = &tree->sides[which];
    if (!argument(question, "exact") && tree->measure != MEASURE_LIVE)
        side->scale = thin_out(selection);
    bool ok = report_gather(selection, tree, which, markers, error);
    side->span = span;
    side->duration = duration;
    return ok;
}

static bool answer_tree(const struct question *question, GError **error)
{
    const char *const groups[] = {argument(question, "by") ?: "process", NULL};
    AUTO(call_tree) tree = call_tree_new(question->terms.measure, groups);
    AUTO(marker_stats) markers = marker_stats_new(NULL);
    struct filter_terms old = question->terms;
    old.since = argument(question, "old_since");
    old.until = argument(question, "old_until");
    tree->compares = old.since && old.until;
    if (!add_side(question, &question->terms, tree, SIDE_NEW, markers, error) ||
        (tree->compares && !add_side(question, &old, tree, SIDE_OLD, NULL, error)))
        return false;
    json_double(question->out, "stride",
                MAX(tree->sides[SIDE_NEW].scale, tree->sides[SIDE_OLD].scale));
    diff_set_scale(tree, SCALE_TIME);
    flame_write_data(question->out, tree, markers);
    return true;
}

static void send_own(struct http_request *request, unsigned status, const char *type,
                     GByteArray *body)
{
    http_respond(request, status, type, body->data, body->len,
                 (const char *const[]){"Cache-Control", "no-store", "Referrer-Policy",
                                       "no-referrer", "X-Frame-Options", "DENY", NULL});
}

void site_send_profile(struct http_request *request, GBytes *profile)
{
    http_respond(request, 200, "application/octet-stream", g_bytes_get_data(profile, NULL),
                 g_bytes_get_size(profile),
                 (const char *const[]){"Cache-Control", "no-store", "Access-Control-Allow-Origin",
                                       VIEWER_ORIGIN, NULL});
}

static bool answer_profile(const struct question *question, GError **error)
{
    AUTO(selection) selection = selection_new(question->reader, &question->terms, error);
    AUTO(profile) profile = selection ? selection_merge(selection, error) : NULL;
    g_autoptr(GBytes) bytes =
        profile ? export_to_memory(export_format_default(), profile, NULL, error) : NULL;
    if (bytes)
        site_send_profile(question->request, bytes);
    return bytes;
}

static const struct route {
    const char *path;
    bool (*answer)(const struct question *question, GError **error);
} routes[] = {
    {"history", answer_history},
    {"timeline", answer_timeline},
    {"tree", answer_tree},
    {"profile.json.gz", answer_profile},
};

static void follow_route(struct site *site, struct http_request *request, const struct route *route)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    AUTO(sink) out = sink_new(NULL, body, false);
    g_autoptr(GError) error = NULL;
    struct question question = {.request = request, .out = out};
    json_open(out, NULL, '{');
    if (refresh(site, &error) && query_read(request, &question.terms, &error)) {
        question.reader = site->reader;
        route->answer(&question, &error);
    }
    query_clear(&question.terms);
    if (error) {
        g_autofree char *message = text_printable(error->message);
        json_text(out, "error", message);
    } else if (route->answer == answer_profile) {
        return;
    }
    json_finish(out);
    sink_flush(out);
    send_own(request, error ? 422 : 200, "application/json", body);
}

void site_answer(void *site, struct http_request *request, const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (g_str_equal(path, routes[i].path))
            follow_route(site, request, &routes[i]);
    }
    if (*path)
        return;
    g_autoptr(GByteArray) body = g_byte_array_new();
    AUTO(sink) out = sink_new(NULL, body, false);
    flame_write_page(out, NULL, NULL);
    sink_flush(out);
    send_own(request, 200, "text/html; charset=utf-8", body);
}

/* The page of `cprof view`, which is also the HTML export. Its parts are in assets/. */
#include "base/array.h"
#include "export/flame.h"
#include "export/format.h"
#include "export/json.h"

/* A browser lays out this many in a moment. */
#define MOST_CALLS 150000

static const unsigned char style[] = {
#include "export/assets/page.css.inc"
    0};

static const unsigned char body[] = {
#include "export/assets/page.html.inc"
    0};

/* clang-format off */
static const unsigned char script[] = {
#include "export/assets/common.js.inc"
#include "export/assets/state.js.inc"
#include "export/assets/tree.js.inc"
#include "export/assets/flame.js.inc"
#include "export/assets/tables.js.inc"
#include "export/assets/timeline.js.inc"
#include "export/assets/controls.js.inc"
#include "export/assets/main.js.inc"
    0};
/* clang-format on */

static void write_sides(struct sink *out, const struct call_tree *tree)
{
    const struct call *calls = call_tree_calls(tree);
    json_open(out, "sides", '[');
    for (int side = 0; side <= tree->compares; side++) {
        json_open(out, NULL, '{');
        json_int(out, "total", tree->sides[side].total);
        json_int(out, "events", tree->sides[side].events);
        json_int(out, "samples", flame_samples(&tree->sides[side], tree->sides[side].total));
        json_double(out, "scale", tree->sides[side].scale);
        json_milliseconds(out, "since", tree->sides[side].span.since);
        json_milliseconds(out, "until", tree->sides[side].span.until);
        JSON_COLUMN(out, "self", tree->calls.count, json_int(out, NULL, calls[i].self[side]));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_markers(struct sink *out, const struct marker_stats *markers)
{
    g_autoptr(GArray) stats = marker_stats_list(markers);
    json_open(out, "markers", '[');
    ARRAY_FOREACH (const struct marker_stat, stat, stats) {
        const int64_t numbers[] = {stat->count, stat->total, stat->p50,
                                   stat->p90,   stat->p99,   stat->max};
        json_open(out, NULL, '{');
        json_text(out, "name", stat->name);
        JSON_COLUMN(out, "numbers", G_N_ELEMENTS(numbers), json_int(out, NULL, numbers[i]));
        json_close(out, '}');
    }
    json_close(out, ']');
}

void flame_write_data(struct sink *out, struct call_tree *tree, const struct marker_stats *markers)
{
    json_bool(out, "limited", call_tree_limit(tree, MOST_CALLS));
    json_text(out, "measure", measure_choices[tree->measure]);
    const struct callee *callees = tree->callees.rows;
    const struct call *calls = call_tree_calls(tree);
    uint32_t count = tree->callees.count;
    JSON_COLUMN(out, "names", count, json_text(out, NULL, call_tree_text(tree, callees[i].name)));
    JSON_COLUMN(out, "places", count, json_text(out, NULL, call_tree_text(tree, callees[i].place)));
    JSON_COLUMN(out, "kinds", count, json_text(out, NULL, callee_kind_name(callees[i].kind)));
    JSON_COLUMN(out, "callers", tree->calls.count, json_int(out, NULL, calls[i].caller));
    JSON_COLUMN(out, "callees", tree->calls.count, json_int(out, NULL, calls[i].callee));
    write_sides(out, tree);
    if (markers)
        write_markers(out, markers);
}

/* No "<" is left, so no name can end the element or open a comment. */
static void embed_data(struct sink *out, struct call_tree *tree, const struct marker_stats *markers)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    AUTO(sink) json = sink_new(NULL, bytes, false);
    json_open(json, NULL, '{');
    flame_write_data(json, tree, markers);
    json_finish(json);
    sink_flush(json);
    sink_text(out, "<script id=\"data\" type=\"application/json\">");
    for (guint i = 0; i < bytes->len; i++) {
        if (bytes->data[i] == '<')
            sink_text(out, "\\u003c");
        else
            sink_char(out, (char)bytes->data[i]);
    }
    sink_text(out, "</script>\n");
}

static char *hash(const unsigned char *text)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

void flame_write_page(struct sink *out, struct call_tree *tree, const struct marker_stats *markers)
{
    g_autofree char *style_hash = hash(style);
    g_autofree char *script_hash = hash(script);
    sink_printf(out,
                "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "base-uri 'none'; form-action 'none'; img-src data:; connect-src %s; "
                "style-src 'sha256-%s'; script-src 'sha256-%s'\">\n<style>%s</style>\n%s",
                tree ? "'none'" : "'self'", style_hash, script_hash, style, body);
    if (tree)
        embed_data(out, tree, markers);
    sink_printf(out, "<script>%s</script>\n</html>\n", script);
}

void html_write(struct sink *out, const struct profile *profile,
                const struct export_options *options)
{
    AUTO(call_tree) tree = call_tree_of(profile, options->measure, BY_PROCESS);
    AUTO(marker_stats) markers = marker_stats_new(NULL);
    marker_stats_add(markers, profile);
    flame_write_page(out, tree, markers);
}

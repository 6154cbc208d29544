/* parca+http(s)://: the WriteRaw call, in the form of JSON that the server offers over HTTP. */
#include <jansson.h>

#include "upload/protocol.h"
#include "upload/series.h"

struct batch {
    struct shipment *shipment;
    json_t *series;
    size_t size;
};

static void close_batch(struct batch *batch)
{
    if (json_array_size(batch->series)) {
        json_auto_t *request = json_pack("{sb sO}", "normalized", true, "series", batch->series);
        char *text = json_dumps(request, JSON_COMPACT);
        GBytes *body = g_bytes_new_with_free_func(text, strlen(text), free, text);
        shipment_add(batch->shipment, (struct parcel){body, "application/json"});
    }
    json_array_clear(batch->series);
    batch->size = 0;
}

static void add_label(json_t *labels, const char *name, const char *value)
{
    json_array_append_new(labels, json_pack("{ss ss}", "name", name, "value", value));
}

static void add_piece(void *context, const struct sample_set *set, const GByteArray *pprof)
{
    struct batch *batch = context;
    g_autoptr(GBytes) profile = gzip_whole(pprof);
    g_autofree char *text =
        g_base64_encode(g_bytes_get_data(profile, NULL), g_bytes_get_size(profile));
    if (batch->size + strlen(text) > PIECE_SIZE_MAX)
        close_batch(batch);
    batch->size += strlen(text);

    json_t *labels = json_array();
    g_autofree char *name = g_strconcat("cprof_", measure_names[set->measure].type, NULL);
    add_label(labels, "__name__", name);
    for (size_t i = 0; i < set->labels->count; i++)
        add_label(labels, set->labels->items[i].key, set->labels->items[i].text);
    json_array_append_new(batch->series, json_pack("{s{so} s[{ss}]}", "labels", "labels", labels,
                                                   "samples", "rawProfile", text));
}

static bool pack(struct sender *sender, struct profile *window, struct shipment *shipment,
                 GError **error)
{
    AUTO(series) series = series_new(sender, window, SERIES_PROMETHEUS);
    json_auto_t *list = json_array();
    struct batch batch = {shipment, list};
    series_split_pprof(series, add_piece, &batch);
    close_batch(&batch);
    return true;
}

const struct protocol parca_protocol = {
    .prefix = "parca+",
    .usage = "parca+http(s)://HOST",
    .route = "/api/profiles/writeraw",
    .pack = pack,
};

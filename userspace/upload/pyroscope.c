/* pyroscope+http(s)://: the push API, as a Connect call with a bare message for its body. */
#include "export/protobuf.h"
#include "upload/protocol.h"
#include "upload/pyroscope.pb-c.h"
#include "upload/series.h"

static const char *const profile_names[MEASURES] = {
    [MEASURE_CPU] = "process_cpu", [MEASURE_WALL] = "wall", [MEASURE_ALLOC] = "memory"};

struct batch {
    struct shipment *shipment;
    GByteArray *request;
    size_t unpacked_size; /* which is what the server's rate limit counts */
};

static void close_batch(struct batch *batch)
{
    if (batch->request) {
        GBytes *body = g_byte_array_free_to_bytes(g_steal_pointer(&batch->request));
        shipment_add(batch->shipment, (struct parcel){body, "application/proto"});
    }
    batch->unpacked_size = 0;
}

static void add_piece(void *context, const struct sample_set *set, const GByteArray *pprof)
{
    struct batch *batch = context;
    if (batch->unpacked_size + pprof->len > PIECE_SIZE_MAX)
        close_batch(batch);
    batch->request = batch->request ?: g_byte_array_new();
    batch->unpacked_size += pprof->len;

    struct export_labels labels = *set->labels;
    export_labels_add(&labels, (struct export_label){"__name__", profile_names[set->measure]});
    /* Else the server takes allocations for running totals, and subtracts the last. */
    export_labels_add(&labels, (struct export_label){"__delta__", "false"});
    Pyroscope__Label packed[LABELS_MAX];
    Pyroscope__Label *pointers[LABELS_MAX];
    for (size_t i = 0; i < labels.count; i++) {
        pyroscope__label__init(pointers[i] = &packed[i]);
        packed[i].name = (char *)labels.items[i].key;
        packed[i].value = (char *)labels.items[i].text;
    }
    g_autoptr(GBytes) profile = gzip_whole(pprof);
    Pyroscope__Sample sample = PYROSCOPE__SAMPLE__INIT;
    sample.raw_profile.data = (uint8_t *)g_bytes_get_data(profile, &sample.raw_profile.len);
    Pyroscope__Series series = PYROSCOPE__SERIES__INIT;
    series.label = pointers;
    series.n_label = labels.count;
    series.sample = &sample;
    PROTOBUF_APPEND_ITEM(batch->request, Pyroscope__Request, PYROSCOPE__REQUEST__INIT, series,
                         &series);
}

static bool pack(struct sender *sender, struct profile *window, struct shipment *shipment,
                 GError **error)
{
    AUTO(series) series = series_new(sender, window, SERIES_PROMETHEUS);
    struct batch batch = {shipment};
    series_split_pprof(series, add_piece, &batch);
    close_batch(&batch);
    return true;
}

const struct protocol pyroscope_protocol = {
    .prefix = "pyroscope+",
    .usage = "pyroscope+http(s)://HOST",
    .route = "/push.v1.PusherService/Push",
    .pack = pack,
};

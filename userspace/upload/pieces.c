/* Cutting series into messages that servers accept. */
#include "base/array.h"
#include "base/clock.h"
#include "upload/series.h"

struct splitter {
    const struct profile *window;
    sample_set_encoder *encode;
    piece_taker *take;
    void *context;
};

static bool offer(const struct splitter *splitter, const struct sample_set *sets, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += sets[i].count;
    if (rows > PIECE_ROWS_MAX)
        return false;
    g_autoptr(GByteArray) message = g_byte_array_new();
    splitter->encode(message, splitter->window, sets, count);
    if (message->len > PIECE_SIZE_MAX && rows > 1)
        return false;
    splitter->take(splitter->context, sets, message);
    return true;
}

/* Pieces of one series get times of their own, or a server takes them for repeats. */
static void split_rows(const struct splitter *splitter, struct sample_set set)
{
    const struct weighted_stack *end = set.rows + set.count;
    while (set.rows < end) {
        set.count = MIN(set.count, (size_t)(end - set.rows));
        if (offer(splitter, &set, 1)) {
            set.rows += set.count;
            set.start += MILLISECOND;
        } else {
            set.count = (set.count + 1) / 2;
        }
    }
}

static void split_sets(const struct splitter *splitter, const struct sample_set *sets, size_t count)
{
    if (count == 1) {
        split_rows(splitter, *sets);
    } else if (count && !offer(splitter, sets, count)) {
        split_sets(splitter, sets, count / 2);
        split_sets(splitter, sets + count / 2, count - count / 2);
    }
}

void series_split_otlp(const struct series *series, piece_taker *take, void *context)
{
    split_sets(&(struct splitter){series->window, otlp_encode, take, context},
               (const void *)series->sets->data, series->sets->len);
}

static void encode_without_labels(GByteArray *out, const struct profile *window,
                                  const struct sample_set *sets, size_t count)
{
    static const struct export_labels none;
    struct sample_set bare = *sets;
    bare.labels = &none;
    pprof_encode(out, window, &bare, 1);
}

void series_split_pprof(const struct series *series, piece_taker *take, void *context)
{
    ARRAY_FOREACH (const struct sample_set, set, series->sets)
        split_rows(&(struct splitter){series->window, encode_without_labels, take, context}, *set);
}

GBytes *piece_gzip(const GByteArray *message)
{
    GByteArray *packed = g_byte_array_new();
    AUTO(sink) sink = sink_new(NULL, packed, true);
    sink_write(sink, message->data, message->len);
    sink_finish(sink, NULL);
    return g_byte_array_free_to_bytes(packed);
}

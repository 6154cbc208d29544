/* Cutting series into messages that servers accept. */
#include "base/array.h"
#include "base/clock.h"
#include "upload/series.h"

struct splitter {
    const struct profile *window;
    sample_set_encoder *encode;
    piece_taker *take;
    void *context;
    size_t rows_that_fit; /* a guess from the last message, which spares encoding one in vain */
};

static bool offer(struct splitter *splitter, const struct sample_set *sets, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += sets[i].count;
    if (rows > PIECE_ROWS_MAX)
        return false;
    g_autoptr(GByteArray) message = g_byte_array_new();
    splitter->encode(message, splitter->window, sets, count);
    splitter->rows_that_fit = MIN(rows * PIECE_SIZE_MAX / message->len * 7 / 8, PIECE_ROWS_MAX);
    if (message->len > PIECE_SIZE_MAX && rows > 1)
        return false;
    splitter->take(splitter->context, sets, message);
    return true;
}

/* Pieces of one series get times of their own, or a server takes them for repeats. */
static void split_rows(struct splitter *splitter, struct sample_set set)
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

void series_split_otlp(const struct series *series, piece_taker *take, void *context)
{
    struct splitter splitter = {series->window, otlp_encode, take, context, PIECE_ROWS_MAX};
    const struct sample_set *sets = (const void *)series->sets->data;
    for (size_t left = series->sets->len; left;) {
        size_t count = 1;
        for (size_t rows = sets->count;
             count < left && (rows += sets[count].count) <= splitter.rows_that_fit;)
            count++;
        if (count == 1)
            split_rows(&splitter, *sets);
        else if (!offer(&splitter, sets, count))
            continue;
        sets += count;
        left -= count;
    }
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

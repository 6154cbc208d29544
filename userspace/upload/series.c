#include "upload/series.h"

#include <stdlib.h>

#include "base/compare.h"
#include "upload/label_values.h"

/* Pyroscope takes 30 labels and adds some itself. */
#define SERIES_LABELS_MAX 22
#define LABEL_LENGTH_MAX 512

struct builder {
    struct sender *sender;
    struct profile *window;
    enum series_style style;
    struct table origins;
};

/* The labels for the samples of one process that carry one set of tags. */
struct origin {
    uint32_t process;
    uint32_t tags;
    /* key ends */
    uint32_t labels; /* these two are sets of tags */
    uint32_t trace;
};

static uint32_t set_tag(struct profile *window, uint32_t tags, const char *key, const char *value)
{
    return profile_set_tag(window, tags, profile_intern(window, key),
                           profile_intern(window, value));
}

static char *series_key(const char *key, enum series_style style)
{
    g_autofree char *name = g_strndup(key, LABEL_LENGTH_MAX);
    if (style == SERIES_OTLP)
        return g_steal_pointer(&name);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    /* Servers keep the names that begin with underscores for themselves. */
    return g_strconcat(g_ascii_isalpha(*name) ? "" : "tag_", name, NULL);
}

/* Without what tells instances apart, as in kworker/3:1, session-12.scope or getty@tty1.service. */
static char *series_value(const struct export_label *label, const char *process)
{
    size_t length = strlen(label->text);
    if (label->text == process)
        length = strcspn(label->text, "/") ?: length;
    else if (g_str_equal(label->key, "unit"))
        length =
            strcspn(label->text, g_str_has_suffix(label->text, ".scope") ? "-" : "@") ?: length;
    return g_strndup(label->text, MIN(length, LABEL_LENGTH_MAX));
}

static uint32_t choose_labels(struct builder *builder, const struct origin *origin)
{
    struct profile *window = builder->window;
    struct export_labels own = {0};
    export_labels_add_process(&own, window, origin->process);
    const char *process = export_labels_find(&own, LABEL_PROCESS)->text;
    struct export_labels all = {0};
    static const char *const foremost[] = {LABEL_SERVICE, LABEL_HOST, "namespace", "pod",
                                           "container"};
    for (size_t i = 0; i < G_N_ELEMENTS(foremost); i++) {
        const struct export_label *label = export_labels_find(&own, foremost[i]);
        if (label)
            export_labels_add(&all, *label);
    }
    for (char **key = builder->sender->config->sample_tags; key && *key; key++)
        export_labels_add(&all,
                          (struct export_label){*key, profile_get_tag(window, origin->tags, *key)});
    for (size_t i = 0; i < own.count; i++) {
        if (own.items[i].text && !g_str_equal(own.items[i].key, "container_id"))
            export_labels_add(&all, own.items[i]);
    }
    uint32_t labels = NONE;
    for (size_t i = 0; i < MIN(all.count, SERIES_LABELS_MAX); i++) {
        g_autofree char *key = series_key(all.items[i].key, builder->style);
        g_autofree char *value = series_value(&all.items[i], process);
        if (!profile_get_tag(window, labels, key))
            labels = set_tag(window, labels, key,
                             label_values_admit(builder->sender->label_values, key, value));
    }
    return labels;
}

static uint32_t choose_trace(struct profile *window, uint32_t tags)
{
    const char *trace = profile_get_tag(window, tags, LABEL_TRACE);
    const char *span = profile_get_tag(window, tags, LABEL_SPAN);
    return trace && span
               ? set_tag(window, set_tag(window, NONE, LABEL_TRACE, trace), LABEL_SPAN, span)
               : NONE;
}

static const struct origin *origin_of(struct builder *builder, const struct weighted_stack *row)
{
    struct origin key = {profile_threads(builder->window)[row->thread].process, row->tags};
    struct origin *origin = table_intern_row(&builder->origins, &key);
    if (origin->labels == NONE) {
        origin->labels = choose_labels(builder, origin);
        if (builder->style == SERIES_OTLP)
            origin->trace = choose_trace(builder->window, row->tags);
    }
    return origin;
}

static int heaviest_first(const void *a, const void *b)
{
    return COMPARE(((const struct weighted_stack *)b)->amount,
                   ((const struct weighted_stack *)a)->amount);
}

/* The heaviest go first, to be the last to lose a value. */
static void choose_origins(struct builder *builder, const struct table *rows)
{
    struct table totals;
    table_init(&totals, rows->row_size, rows->key_size);
    TABLE_FOREACH (const struct weighted_stack, row, rows) {
        struct weighted_stack *total =
            table_intern_row(&totals, &(struct weighted_stack){row->thread, NONE, row->tags});
        total->amount += row->amount;
    }
    qsort(table_row(&totals, 1), totals.count - 1, totals.row_size, heaviest_first);
    TABLE_FOREACH (const struct weighted_stack, total, &totals)
        origin_of(builder, total);
    table_clear(&totals);
}

/* In the sums, `thread` holds the labels, by which they are sorted. */
static void sum_rows(struct builder *builder, enum measure measure, struct table *sums)
{
    const struct profile *window = builder->window;
    AUTO(weighted_stacks)
    stacks = weighted_stacks_in_detail(window, measure, DETAIL_PROCESSES_AND_TAGS);
    choose_origins(builder, &stacks->rows);
    table_init(sums, stacks->rows.row_size, stacks->rows.key_size);
    TABLE_FOREACH (const struct weighted_stack, row, &stacks->rows) {
        const struct origin *origin = origin_of(builder, row);
        struct weighted_stack key = {origin->labels, row->stack, origin->trace};
        struct weighted_stack *sum = table_intern_row(sums, &key);
        sum->amount += row->amount;
        sum->count += row->count;
    }
    table_sort_by(sums, offsetof(struct weighted_stack, stack), NULL, window->stacks.count);
    table_sort_by(sums, offsetof(struct weighted_stack, thread), NULL, window->tags.count);
}

static void add_measure(struct series *series, struct builder *builder, enum measure measure)
{
    struct table sums;
    sum_rows(builder, measure, &sums);
    size_t count = sums.count - 1;
    struct weighted_stack *rows = g_memdup2(table_row(&sums, 1), count * sizeof *rows);
    g_ptr_array_add(series->storage, rows);
    table_clear(&sums);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t tags = rows[first].thread;
        for (; end < count && rows[end].thread == tags; end++)
            rows[end].thread = NONE;
        struct export_labels *labels = g_new0(struct export_labels, 1);
        g_ptr_array_add(series->storage, labels);
        export_labels_add_tags(labels, series->window, tags);
        struct sample_set set = {labels, rows + first, end - first, measure, series->window->start};
        g_array_append_val(series->sets, set);
    }
}

struct series *series_new(struct sender *sender, struct profile *window, enum series_style style)
{
    struct series *series = g_new(struct series, 1);
    *series = (struct series){window, g_array_new(FALSE, FALSE, sizeof(struct sample_set)),
                              g_ptr_array_new_with_free_func(g_free)};
    struct builder builder = {sender, window, style};
    table_init(&builder.origins, sizeof(struct origin), KEY_BEFORE(origin, labels));
    label_values_advance(sender->label_values, window->start);
    add_measure(series, &builder, MEASURE_CPU);
    if (window->waits.count > 1)
        add_measure(series, &builder, MEASURE_WALL);
    add_measure(series, &builder, MEASURE_ALLOC);
    table_clear(&builder.origins);
    return series;
}

void series_free(struct series *series)
{
    g_array_unref(series->sets);
    g_ptr_array_unref(series->storage);
    g_free(series);
}

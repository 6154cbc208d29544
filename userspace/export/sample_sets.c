#include "export/sample_sets.h"

#include "export/format.h"

const struct measure_names measure_names[MEASURES] = {
    [MEASURE_CPU] = {"cpu", "nanoseconds", "cpu"},
    [MEASURE_WALL] = {"wall", "nanoseconds", "wall"},
    [MEASURE_ALLOC] = {"alloc_space", "bytes", "space"},
    [MEASURE_LIVE] = {"inuse_space", "bytes", "space"},
};

const struct export_label *export_labels_find(const struct export_labels *labels, const char *key)
{
    for (size_t i = 0; i < labels->count; i++) {
        if (g_str_equal(labels->items[i].key, key))
            return &labels->items[i];
    }
    return NULL;
}

void export_labels_add(struct export_labels *labels, struct export_label label)
{
    bool is_empty = !*label.key || (label.text ? !*label.text : !label.number);
    if (!is_empty && labels->count < LABELS_MAX && !export_labels_find(labels, label.key))
        labels->items[labels->count++] = label;
}

static void add_text(struct export_labels *labels, const char *key, const char *text)
{
    export_labels_add(labels, (struct export_label){key, text});
}

void export_labels_add_tags(struct export_labels *labels, const struct profile *profile,
                            uint32_t tags)
{
    for (const struct tag *tag = NULL; tags != NONE; tags = tag->rest) {
        tag = &profile_tags(profile)[tags];
        add_text(labels, profile_text(profile, tag->key), profile_text(profile, tag->value));
    }
}

void export_labels_add_process(struct export_labels *labels, const struct profile *profile,
                               uint32_t process)
{
    const struct process *row = &profile_processes(profile)[process];
    add_text(labels, LABEL_SERVICE, profile_get_tag(profile, row->tags, LABEL_SERVICE));
    add_text(labels, LABEL_PROCESS, export_name(profile, row->name));
    export_labels_add(labels, (struct export_label){LABEL_PID, .number = row->pid});
    export_labels_add_tags(labels, profile, row->tags);
    add_text(labels, LABEL_HOST, profile_text(profile, row->host));
    add_text(labels, LABEL_HOST, profile_get_fact(profile, FACT_HOST, FACT_HOSTNAME));
    add_text(labels, LABEL_SERVICE, export_name(profile, row->name));
}

void export_labels_add_sample(struct export_labels *labels, const struct profile *profile,
                              const struct weighted_stack *row)
{
    const struct thread *thread = &profile_threads(profile)[row->thread];
    add_text(labels, LABEL_THREAD, profile_text(profile, thread->name));
    export_labels_add(labels, (struct export_label){LABEL_TID, .number = thread->tid});
    export_labels_add_tags(labels, profile, row->tags);
}

static uint32_t process_of(const struct profile *profile, const struct weighted_stack *row)
{
    return profile_threads(profile)[row->thread].process;
}

/* Neighbours then share labels and callers, which gzip makes the most of. */
static void sort_rows(struct table *rows, const struct profile *profile)
{
    g_autofree uint32_t *processes = g_new(uint32_t, profile->threads.count);
    for (uint32_t id = 0; id < profile->threads.count; id++)
        processes[id] = profile_threads(profile)[id].process;
    table_sort_by(rows, offsetof(struct weighted_stack, stack), NULL, profile->stacks.count);
    table_sort_by(rows, offsetof(struct weighted_stack, thread), processes,
                  profile->processes.count);
}

void sample_sets_write(struct sink *out, const struct profile *profile, enum measure measure,
                       sample_set_encoder *encode)
{
    AUTO(weighted_stacks) stacks = weighted_stacks_new(profile, measure);
    sort_rows(&stacks->rows, profile);
    struct weighted_stack *rows = (struct weighted_stack *)stacks->rows.rows + 1;
    size_t count = stacks->rows.count - 1;

    g_autoptr(GArray) sets = g_array_new(FALSE, FALSE, sizeof(struct sample_set));
    g_autoptr(GPtrArray) all_labels = g_ptr_array_new_with_free_func(g_free);
    size_t end = 0;
    do {
        size_t first = end;
        struct export_labels *labels = g_new0(struct export_labels, 1);
        g_ptr_array_add(all_labels, labels);
        while (end < count && process_of(profile, &rows[end]) == process_of(profile, &rows[first]))
            end++;
        if (end > first)
            export_labels_add_process(labels, profile, process_of(profile, &rows[first]));
        struct sample_set set = {labels, rows + first, end - first, measure, profile->start};
        g_array_append_val(sets, set);
    } while (end < count);

    g_autoptr(GByteArray) message = g_byte_array_new();
    encode(message, profile, &g_array_index(sets, struct sample_set, 0), sets->len);
    sink_write_whole(out, message);
}

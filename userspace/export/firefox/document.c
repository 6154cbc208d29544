#include "export/firefox/document.h"

#include "base/log.h"
#include "export/firefox/schemas.h"

/* The same rounding, in the same order, as in weighted_stacks_new. */
static int64_t *count_samples(const struct profile *profile)
{
    const struct sample *samples = profile_samples(profile);
    uint32_t id = 1;
    while (id < profile->samples.count && samples[id].weight == MAX(profile->period, 1))
        id++;
    if (id == profile->samples.count)
        return NULL;
    int64_t *counts = g_new(int64_t, profile->samples.count);
    struct rounder rounder = rounder_new(profile->period);
    for (id = 1; id < profile->samples.count; id++)
        counts[id] = rounder_count(&rounder, samples[id].weight);
    return counts;
}

void firefox_write(struct sink *out, const struct profile *profile,
                   const struct export_options *options)
{
    g_autofree int64_t *sample_counts = count_samples(profile);
    g_autofree uint32_t *text_indexes = g_new0(uint32_t, profile->strings.entries.count);
    AUTO(tracks) tracks = tracks_new(profile);
    AUTO(categories) categories = categories_new(profile);
    AUTO(thinning) thinning = thinning_new(profile, options->max_rows);
    g_autoptr(GArray) schemas = schemas_new(profile);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    static const char *const own_texts[] = {[TEXT_UNKNOWN] = UNKNOWN_NAME,
                                            [TEXT_TAGS] = "Tags",
                                            [TEXT_PROCESS_TAGS] = "Process tags",
                                            [TEXT_PAUSED] = "Recording paused"};
    for (size_t i = 0; i < G_N_ELEMENTS(own_texts); i++)
        g_ptr_array_add(texts, (void *)own_texts[i]);
    struct document document = {
        .out = out,
        .profile = profile,
        .origin = profile->start - profile->start % MILLISECOND,
        .period = MAX(profile->period, 1),
        .sample_counts = sample_counts,
        .tracks = tracks,
        .categories = categories,
        .thinning = thinning,
        .schemas = schemas,
        .texts = texts,
        .text_indexes = text_indexes,
    };
    table_init(&document.flows, sizeof(int64_t), sizeof(int64_t));
    if (thinning->note->len)
        log_info("%s", thinning->note->str);

    json_open(out, NULL, '{');
    firefox_write_meta(&document);
    firefox_prepare_markers(&document);
    firefox_write_code(&document);
    firefox_write_threads(&document);
    firefox_write_counters(&document);
    json_finish(out);
    table_clear(&document.flows);
}

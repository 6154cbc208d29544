/* What pictures, pages and tables all say of a call tree. */
#include "export/flame.h"

int64_t flame_samples(const struct call_side *side, int64_t amount)
{
    struct rounder rounder = rounder_new(side->period);
    return rounder_count(&rounder, amount);
}

char *flame_describe(const struct call_tree *tree, enum side which)
{
    static const char *const nouns[MEASURES] = {"of CPU", "of thread time", "allocated", "live"};
    const struct call_side *side = &tree->sides[which];
    g_autofree char *span = moment_describe_span(side->span);
    g_autofree char *samples =
        g_strdup_printf(" in %s samples", units_count(flame_samples(side, side->total)).text);
    return g_strdup_printf("%s %s%s, %s", measure_text(tree->measure, side->total).text,
                           nouns[tree->measure], tree->measure == MEASURE_CPU ? samples : "", span);
}

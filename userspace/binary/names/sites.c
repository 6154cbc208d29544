#include "binary/names/sites.h"

#include "base/compare.h"
#include "base/search.h"

static int by_address(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

void sites_sort(struct sites *sites)
{
    if (sites->count)
        qsort(sites->all, sites->count, sizeof *sites->all, by_address);
}

size_t sites_from(const struct sites *sites, uint64_t address)
{
    return FIRST_WHERE(i, sites->count, sites->all[i].address >= address);
}

GArray *site_frames(struct site *site)
{
    if (!site->frames)
        site->frames = g_array_new(FALSE, TRUE, sizeof(struct source_frame));
    return site->frames;
}

#include "binary/names/sites.h"

static int by_address(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void sites_sort(struct sites *sites)
{
    if (sites->count)
        qsort(sites->all, sites->count, sizeof *sites->all, by_address);
}

size_t sites_from(const struct sites *sites, uint64_t address)
{
    size_t low = 0;
    for (size_t high = sites->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sites->all[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GArray *site_frames(struct site *site)
{
    if (!site->frames)
        site->frames = g_array_new(FALSE, TRUE, sizeof(struct source_frame));
    return site->frames;
}

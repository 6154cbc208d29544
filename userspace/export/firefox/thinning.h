/* Keeping a profile to a size that a browser can open: they fail near 500 MB of JSON. */
#pragma once

#include "profile/profile.h"

/* Each stride N asks for one row where there were N. */
struct thinning {
    uint32_t sample_stride;
    uint32_t reading_stride;
    uint32_t *marker_strides; /* by marker type, so that rare types stay whole */
    bool drops_tags;
    GString *note; /* says what was done; empty if nothing */
};

struct thinning *thinning_new(const struct profile *profile, uint32_t max_rows);
void thinning_free(struct thinning *thinning);
DEFINE_AUTO(thinning)

/* Merges points of one stack that lie close in time. Their weight and CPU are kept. */
void thinning_merge_points(const struct thinning *thinning, GArray *points);

/* A selection counts a weight only if it holds that sample's time, so a long wait is in pieces. */
int64_t thinning_wait_pieces(const struct sample *wait);

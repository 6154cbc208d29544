/* Comparing two selections. */
#pragma once

#include "view/report.h"

/* What is made equal on both sides first. */
enum diff_scale {
    SCALE_NONE,
    SCALE_TIME,
    SCALE_SHARE,
};

void diff_set_scale(struct call_tree *tree, enum diff_scale scale);
/* Largest regression first; what is within noise follows the rest. */
void diff_write(struct sink *out, const struct call_tree *tree,
                const struct report_options *options);
/* Fails if the total or a function's own weight grew, beyond noise, by more of the old total. */
bool diff_check(const struct call_tree *tree, double percent, GError **error);

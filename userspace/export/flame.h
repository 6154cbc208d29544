/* Call trees as pictures and pages. */
#pragma once

#include "export/sink.h"
#include "profile/call_tree.h"
#include "profile/marker_stats.h"

/* A flame graph without any script. A tree that compares is coloured by change. */
void flame_write_svg(struct sink *out, const struct call_tree *tree);

/* What the page draws, as members of an open JSON object. It may limit the tree. */
void flame_write_data(struct sink *out, struct call_tree *tree, const struct marker_stats *markers);
/* The page, with that data in it. Without a tree, it asks the server that it came from. */
void flame_write_page(struct sink *out, struct call_tree *tree, const struct marker_stats *markers);

/* "1.5 s of CPU in 1,500 samples, 2026-01-01 03:12:00 to 03:13:00" */
char *flame_describe(const struct call_tree *tree, enum side which);
/* The whole samples that an amount of CPU makes. */
int64_t flame_samples(const struct call_side *side, int64_t amount);

/* CPU over time, stacked by a facet, for the page. */
#pragma once

#include "export/sink.h"
#include "store/selection.h"

/*
 * Writes members of an open JSON object. A long range is drawn from the windows' summaries, which
 * know only processes; a short one from the samples, with every filter.
 */
bool timeline_write(struct sink *out, const struct reader *reader, struct filter_terms terms,
                    const char *by, GError **error);

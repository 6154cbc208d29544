/* The tables of `cprof report`, and their parts that other readers share. */
#pragma once

#include "export/flame.h"
#include "store/selection.h"
#include "view/sheet.h"

enum report_sort {
    SORT_SELF,
    SORT_TOTAL,
};

struct report_options {
    bool tree;
    bool inverted;
    bool markers;
    char *lines; /* a function pattern */
    char **groups;
    int sort;
    int64_t limit; /* of rows; 0 for none, negative for the default */
    double least_share;
    bool json;
};

bool report_write(struct sink *out, const struct selection *selection,
                  const struct report_options *options, GError **error);

/* Adds a selection to one side of a tree, and its markers to `markers` unless that is NULL. */
bool report_gather(const struct selection *selection, struct call_tree *tree, enum side side,
                   struct marker_stats *markers, GError **error);
/* The rows that --limit allows: by default a screenful in a table, and all in JSON. */
int64_t report_rows(int64_t limit, bool json);
/* What a side holds, as members of an open JSON object. */
void report_write_side(struct sink *out, const struct call_tree *tree, enum side which);

/* The functions under the call `top`, heaviest first. */
void report_write_functions(struct sheet *sheet, const struct call_tree *tree,
                            const struct branch *branches, uint32_t top, bool by_total);
bool report_write_lines(struct sheet *sheet, const struct selection *selection, const char *typed,
                        GError **error);

/* The last part of a path, for a narrow column. */
static inline const char *report_short_place(const char *place)
{
    const char *slash = strrchr(place, '/');
    return slash ? slash + 1 : place;
}

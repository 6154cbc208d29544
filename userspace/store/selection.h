/* The stored events that a reader's filters choose. */
#pragma once

#include "profile/filter.h"
#include "store/reader.h"

struct selection {
    GArray *windows; /* of struct window_entry, oldest first */
    struct filter *filter;
    int64_t period; /* the shortest of any window */
    /* If set, it gets each window before the filter does, and no other thread reads ahead. */
    void (*amend)(void *context, struct profile *window);
    void *amend_context;
};

/*
 * Chooses among the reader's windows by time and run. With neither given, it takes the latest run
 * and says so. A run is the start of its id, "latest" (or "last"), "previous" or "all".
 */
struct selection *selection_new(const struct reader *reader, const struct filter_terms *terms,
                                GError **error);
void selection_free(struct selection *selection);
DEFINE_AUTO(selection)

/* From its first recorded instant to its last. */
struct span selection_span(const struct selection *selection);
/* The nanoseconds during which any of its windows was recording. */
int64_t selection_duration(const struct selection *selection);

/* A window after filter_apply, with its stacks weighed by the filter's measure. */
struct selected {
    struct profile *window; /* the visitor may change it */
    struct weighted_stacks *stacks;
};

/* Returns false to stop with an error. */
typedef bool selection_visitor(void *context, const struct selected *selected, GError **error);

/*
 * Visits, oldest first, each window in which the filter finds anything, while other threads read
 * the next few. If there is none, the error says what is there instead.
 */
bool selection_each(const struct selection *selection, selection_visitor *visit, void *context,
                    GError **error);
/* The same, for adding up weights: what is live depends on later windows, so it comes as one. */
bool selection_weigh(const struct selection *selection, enum weighing_detail detail,
                     selection_visitor *visit, void *context, GError **error);

/* All that is chosen, and nothing else, as one profile. */
struct profile *selection_merge(const struct selection *selection, GError **error);
/* The same after profile_sum, in memory that follows the number of stacks. */
struct profile *selection_sum(const struct selection *selection, GError **error);

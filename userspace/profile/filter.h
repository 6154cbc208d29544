/* The filters that all readers share. */
#pragma once

#include "base/moment.h"
#include "profile/measure.h"

/* As the user typed them. Lists end in NULL, and what was not given is NULL. */
struct filter_terms {
    char *since;
    char *until;
    char **runs;
    char **hosts;
    char **pids;
    char **processes;
    char **threads;
    char **containers;
    char **pods;
    char **namespaces;
    char **tags; /* KEY=VALUE, or KEY for any value */
    char **labels;
    char **focus;
    char **ignore;
    int measure; /* enum measure */
};

/* An event must meet every clause, and meets one by any of its values. Threads may share it. */
struct filter {
    struct span span;
    enum measure measure;
    GPtrArray *clauses; /* of struct clause */
};

/* Runs are chosen among windows, not here: see store/selection.h. */
struct filter *filter_new(const struct filter_terms *terms, GError **error);
void filter_free(struct filter *filter);
DEFINE_AUTO(filter)

/*
 * Removes the events that do not match, cuts waits and the profile's span to the time range, and
 * returns whether the filter found anything. What only removed events referred to stays: before
 * the profile leaves the host, copy it with profile_merge_events.
 */
bool filter_apply(const struct filter *filter, struct profile *profile);

/* Finds out why a filter matches nothing: show it every window, then ask. */
struct survey;

struct survey *survey_new(const struct filter *filter);
void survey_free(struct survey *survey);
DEFINE_AUTO(survey)
void survey_add(struct survey *survey, const struct profile *window);
/* Sets the error to what is there instead, and returns false. */
bool survey_explain(const struct survey *survey, GError **error);

/* One condition of a filter. */
#pragma once

#include "profile/facet.h"

enum clause_kind {
    CLAUSE_FACET,
    CLAUSE_LABEL, /* this and the next two look at every frame of a stack */
    CLAUSE_FOCUS,
    CLAUSE_IGNORE,
};

struct clause {
    enum clause_kind kind;
    struct facet facet;
    char *tag_key;       /* what `facet` borrows, for --tag */
    GString *typed;      /* "--pod web-*", for messages */
    GPtrArray *patterns; /* of GRegex */
};

bool clause_matches_subject(const struct clause *clause, const struct profile *profile,
                            struct subject subject);
bool clause_matches_function(const struct clause *clause, const struct profile *profile,
                             const struct function *function);

/* The little that cprof keeps of a pod's description. Commands and variables are never kept. */
#pragma once

#include <jansson.h>

#include "kube/identity.h"

#define OPT_OUT_ANNOTATION "cprof/profile"

struct pod {
    struct identity common; /* all but what belongs to one container */
    GArray *containers;     /* of struct identity */
    int64_t expiry;         /* monotonic; for whoever holds the pod */
};

/* NULL for an object without a UID. */
struct pod *pod_parse(const json_t *object);
void pod_free(struct pod *pod);

/* Brings the identity of one of its cgroups up to date. */
void pod_describe(const struct pod *pod, struct identity *identity);

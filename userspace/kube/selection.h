/* Which pods are profiled. */
#pragma once

#include "base/error.h"
#include "kube/config.h"
#include "kube/identity.h"

struct pod_selection;

struct pod_selection *pod_selection_new(const struct kube_config *config, GError **error);
void pod_selection_free(struct pod_selection *selection);

/* A pod is left out for as long as too little is known to tell. */
bool pod_selection_accepts(const struct pod_selection *selection, const struct identity *identity);
/* Whether it accepts even a cgroup of which nothing is known. */
bool pod_selection_accepts_all(const struct pod_selection *selection);

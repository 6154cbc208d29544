/* What the user said about containers and pods. Lists end in NULL, and are NULL when not given. */
#pragma once

#include <glib.h>

struct kube_config {
    char *node;
    char *host_root;
    char *api; /* a URL, or "in-cluster" */
    char *credentials;
    char **labels;
    char **namespaces;
    char **excluded_namespaces;
    char *selector;
};

/* Inside a pod, the host name is the pod's. */
static inline const char *kube_host_name(const struct kube_config *config)
{
    return config->node ?: g_get_host_name();
}

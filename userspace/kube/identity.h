/* Who the processes of one cgroup are. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each text is NULL while unknown. */
struct identity {
    /* From the cgroup's path. */
    char *container_id;
    char *pod_uid;
    char *unit; /* only outside containers and pods */

    /* From the node's files or the API. */
    char *namespace;
    char *pod;
    char *container;
    char *image;
    char *workload;
    GHashTable *labels; /* the pod's; not NULL once the API has described it */
    bool is_opted_out;
};

/* A path of an unknown form gives an empty identity. The path may lack its beginning. */
void identity_from_path(struct identity *identity, const char *cgroup_path);
void identity_clear(struct identity *identity);

/* Replaces a field with a copy, unless the value is NULL or empty. */
void identity_set(char **field, const char *value);
/* The service that a unit such as nginx.service stands for, or NULL. */
char *identity_unit_service(const struct identity *identity);

/*
 * A thread that watches this node's pods. Each connection asks for all of them anew, one line for
 * each, and then for changes. So there is no version that could expire, and no list to hold whole.
 */
#pragma once

#include "base/error.h"
#include "kube/config.h"
#include "kube/pod.h"

enum pod_event_kind {
    POD_PRESENT,
    POD_DELETED,
    PODS_ANEW, /* every pod that still exists is about to be told again */
};

struct pod_event {
    enum pod_event_kind kind;
    struct pod *pod;
};

struct pod_watch;

struct pod_watch *pod_watch_start(const struct kube_config *config, GError **error);
void pod_watch_free(struct pod_watch *watch);

/* Never waits. The pod belongs to the caller. */
bool pod_watch_next(struct pod_watch *watch, struct pod_event *event);
/* Whether the API has answered, and not failed since. */
bool pod_watch_is_connected(const struct pod_watch *watch);

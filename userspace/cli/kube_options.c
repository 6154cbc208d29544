#include "cli/kube_options.h"

#include "kube/config.h"

#define FIELD(name) offsetof(struct kube_config, name)

const struct option_group kube_options = {
    "Containers and pods",
    (const struct option[]){
        {"node", 0, OPTION_TEXT, FIELD(node), "NAME", "this node's name (default: the host name)"},
        {"host-root", 0, OPTION_TEXT, FIELD(host_root), "DIR",
         "where the node's var/log and var/lib are, which name pods and containers (/)"},
        {"kube-api", 0, OPTION_TEXT, FIELD(api), "URL",
         "in-cluster or https://HOST: watch this node's pods for workloads, images, labels and "
         "opt-outs"},
        {"kube-credentials", 0, OPTION_TEXT, FIELD(credentials), "DIR",
         "holds the files token and ca.crt (default: the pod's service account)"},
        {"pod-namespace", 0, OPTION_LIST, FIELD(namespaces), "NAME[,NAME]",
         "only pods in these namespaces; a name may hold *"},
        {"exclude-pod-namespace", 0, OPTION_LIST, FIELD(excluded_namespaces), "NAME[,NAME]",
         "no pod in these namespaces"},
        {"pod-selector", 0, OPTION_TEXT, FIELD(selector), "SELECTOR",
         "only pods with these labels, written as for kubectl -l"},
        {"pod-labels", 0, OPTION_LIST, FIELD(labels), "KEY[,KEY]",
         "put these labels of a pod on its processes, as label_KEY"},
        {0},
    },
};

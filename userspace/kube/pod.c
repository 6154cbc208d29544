#include "kube/pod.h"

#include "base/array.h"

static const char *text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Where the dash stands before the time that a CronJob appends to its Jobs' names, or NULL. */
static const char *schedule_suffix(const char *job)
{
    const char *dash = strrchr(job, '-');
    return dash && strlen(dash + 1) == 8 && strspn(dash + 1, G_CSET_DIGITS) == 8 ? dash : NULL;
}

static char *without_suffix(const char *name, const char *suffix)
{
    g_autofree char *ending = g_strconcat("-", suffix, NULL);
    bool has_it = suffix && g_str_has_suffix(name, ending);
    return g_strndup(name, strlen(name) - (has_it ? strlen(ending) : 0));
}

/* Going by names spares the right to read ReplicaSets and Jobs. */
static char *workload_of(const json_t *metadata, const struct identity *pod)
{
    const json_t *owners = json_object_get(metadata, "ownerReferences");
    for (size_t i = 0; i < json_array_size(owners); i++) {
        const json_t *owner = json_array_get(owners, i);
        const char *kind = text(owner, "kind") ?: "";
        const char *name = text(owner, "name");
        if (!name || !json_is_true(json_object_get(owner, "controller")))
            continue;
        if (g_str_equal(kind, "Node"))
            return without_suffix(pod->pod, name);
        if (g_str_equal(kind, "Job") && schedule_suffix(name))
            return g_strndup(name, schedule_suffix(name) - name);
        return without_suffix(
            name, g_hash_table_lookup(pod->labels, "pod-template-hash")
                      ?: g_hash_table_lookup(pod->labels, "rollouts-pod-template-hash"));
    }
    return g_strdup(pod->pod);
}

static bool says_no(const char *value)
{
    g_autofree char *word = g_strstrip(g_ascii_strdown(value ?: "", -1));
    return g_strv_contains((const char *const[]){"false", "no", "off", "0", "disabled", NULL},
                           word);
}

/* As it was asked for: a status may give a digest, or another tag of the same image. */
static const char *image_of(const json_t *specs, const char *container)
{
    for (size_t i = 0; i < json_array_size(specs); i++) {
        if (g_strcmp0(text(json_array_get(specs, i), "name"), container) == 0)
            return text(json_array_get(specs, i), "image");
    }
    return NULL;
}

static void add_containers(struct pod *pod, const json_t *specs, const json_t *statuses)
{
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        const json_t *status = json_array_get(statuses, i);
        const json_t *last = json_object_get(json_object_get(status, "lastState"), "terminated");
        const char *const urls[] = {text(status, "containerID"), text(last, "containerID")};
        for (size_t each = 0; each < G_N_ELEMENTS(urls); each++) {
            const char *slash = urls[each] ? strrchr(urls[each], '/') : NULL;
            if (!slash)
                continue;
            struct identity container = {
                .container_id = g_strdup(slash + 1),
                .container = g_strdup(text(status, "name")),
                .image = g_strdup(image_of(specs, text(status, "name"))),
            };
            g_array_append_val(pod->containers, container);
        }
    }
}

static GHashTable *copy_labels(json_t *labels)
{
    GHashTable *copy = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(labels, key, value)
        g_hash_table_insert(copy, g_strdup(key), g_strdup(json_string_value(value)));
    return copy;
}

struct pod *pod_parse(const json_t *object)
{
    static const char *const lists[][2] = {{"containers", "containerStatuses"},
                                           {"initContainers", "initContainerStatuses"},
                                           {"ephemeralContainers", "ephemeralContainerStatuses"}};
    const json_t *metadata = json_object_get(object, "metadata");
    const json_t *annotations = json_object_get(metadata, "annotations");
    /* The API holds only a mirror of a static pod, under a UID that no cgroup has. */
    const char *uid = text(annotations, "kubernetes.io/config.mirror") ?: text(metadata, "uid");
    if (!uid || !text(metadata, "name"))
        return NULL;
    struct pod *pod = g_new0(struct pod, 1);
    pod->common = (struct identity){
        .pod_uid = g_strdup(uid),
        .namespace = g_strdup(text(metadata, "namespace")),
        .pod = g_strdup(text(metadata, "name")),
        .labels = copy_labels(json_object_get(metadata, "labels")),
        .is_opted_out = says_no(text(annotations, OPT_OUT_ANNOTATION)),
    };
    pod->common.workload = workload_of(metadata, &pod->common);
    pod->containers = g_array_new(FALSE, FALSE, sizeof(struct identity));
    g_array_set_clear_func(pod->containers, (GDestroyNotify)identity_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        add_containers(pod, json_object_get(json_object_get(object, "spec"), lists[i][0]),
                       json_object_get(json_object_get(object, "status"), lists[i][1]));
    return pod;
}

void pod_free(struct pod *pod)
{
    identity_clear(&pod->common);
    g_array_unref(pod->containers);
    g_free(pod);
}

void pod_describe(const struct pod *pod, struct identity *identity)
{
    identity_set(&identity->namespace, pod->common.namespace);
    identity_set(&identity->pod, pod->common.pod);
    identity_set(&identity->workload, pod->common.workload);
    g_clear_pointer(&identity->labels, g_hash_table_unref);
    identity->labels = g_hash_table_ref(pod->common.labels);
    identity->is_opted_out = pod->common.is_opted_out;
    ARRAY_FOREACH (const struct identity, container, pod->containers) {
        if (g_strcmp0(container->container_id, identity->container_id) == 0) {
            identity_set(&identity->container, container->container);
            identity_set(&identity->image, container->image);
        }
    }
}

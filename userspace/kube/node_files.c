#include "kube/node_files.h"

#include <jansson.h>

/* The three fields of the folder's entry A_B_C that ends like this. Names hold no underscore. */
static char **find_entry(const char *root, const char *folder, const char *ending)
{
    g_autofree char *path = g_build_filename(root, folder, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_suffix(name, ending))
            continue;
        g_autofree char *stem = g_strndup(name, strlen(name) - strlen(ending));
        g_auto(GStrv) fields = g_strsplit(stem, "_", -1);
        if (g_strv_length(fields) == 3)
            return g_steal_pointer(&fields);
    }
    return NULL;
}

static void ask_kubelet(const char *root, struct identity *identity)
{
    /* NAMESPACE_POD_UID is there before any container starts. */
    g_auto(GStrv) pod = identity->pod ? NULL : find_entry(root, "var/log/pods", identity->pod_uid);
    if (pod) {
        identity_set(&identity->namespace, pod[0]);
        identity_set(&identity->pod, pod[1]);
    }
    /* POD_NAMESPACE_CONTAINER-ID.log comes a moment after its container. */
    g_autofree char *ending = g_strconcat("-", identity->container_id, ".log", NULL);
    g_auto(GStrv) link =
        identity->container_id ? find_entry(root, "var/log/containers", ending) : NULL;
    if (link) {
        identity_set(&identity->pod, link[0]);
        identity_set(&identity->namespace, link[1]);
        identity_set(&identity->container, link[2]);
    }
}

static void ask_docker(const char *root, struct identity *identity)
{
    g_autofree char *path = g_build_filename(root, "var/lib/docker/containers",
                                             identity->container_id, "config.v2.json", NULL);
    json_auto_t *container = json_load_file(path, 0, NULL);
    const char *name = "";
    const char *image = NULL;
    json_unpack(container, "{ss s{s?s}}", "Name", &name, "Config", "Image", &image);
    identity_set(&identity->container, name + (*name == '/'));
    identity_set(&identity->image, image);
}

static void ask_podman(const char *root, const char *list, struct identity *identity)
{
    g_autofree char *path =
        g_build_filename(root, "var/lib/containers/storage/overlay-containers", list, NULL);
    json_auto_t *containers = json_load_file(path, 0, NULL);
    for (size_t i = 0; i < json_array_size(containers); i++) {
        const char *id = "";
        const char *name = NULL;
        const char *metadata = "";
        json_unpack(json_array_get(containers, i), "{ss s[s] s?s}", "id", &id, "names", &name,
                    "metadata", &metadata);
        if (!g_str_equal(id, identity->container_id))
            continue;
        json_auto_t *details = json_loads(metadata, 0, NULL);
        identity_set(&identity->container, name);
        identity_set(&identity->image, json_string_value(json_object_get(details, "image-name")));
    }
}

void node_files_describe(const char *root, struct identity *identity)
{
    if (identity->pod_uid) {
        ask_kubelet(root, identity);
    } else if (identity->container_id) {
        ask_docker(root, identity);
        if (!identity->container)
            ask_podman(root, "containers.json", identity);
        if (!identity->container)
            ask_podman(root, "volatile-containers.json", identity);
    }
}

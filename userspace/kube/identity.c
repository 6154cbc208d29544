#include "kube/identity.h"

#define ID_LENGTH 64
#define HEX_DIGITS "0123456789abcdef"

/* ID, RUNTIME-ID or RUNTIME-ID.scope. conmon watches a container from outside. */
static char *container_id_in(const char *name)
{
    size_t end = strlen(name) - (g_str_has_suffix(name, ".scope") ? strlen(".scope") : 0);
    if (end < ID_LENGTH || strstr(name, "conmon-"))
        return NULL;
    const char *id = name + end - ID_LENGTH;
    bool is_id = strspn(id, HEX_DIGITS) == ID_LENGTH && (id == name || id[-1] == '-');
    return is_id ? g_strndup(id, ID_LENGTH) : NULL;
}

/* podUID or kubepods-QOS-podUID.slice. A static pod's UID is a hash without dashes. */
static char *pod_uid_in(const char *name)
{
    const char *pod = g_strrstr(name, "pod");
    if (!pod || (pod != name && pod[-1] != '-'))
        return NULL;
    const char *uid = pod + strlen("pod");
    size_t length = strspn(uid, HEX_DIGITS "-_");
    bool is_uid =
        (length == 32 || length == 36) && (!uid[length] || g_str_equal(uid + length, ".slice"));
    return is_uid ? g_strdelimit(g_strndup(uid, length), "_", '-') : NULL;
}

/* The innermost pod counts, and the outermost container in it: what that starts is its own affair.
 */
void identity_from_path(struct identity *identity, const char *cgroup_path)
{
    *identity = (struct identity){0};
    g_auto(GStrv) names = g_strsplit_set(cgroup_path, "/:", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *uid = pod_uid_in(*name);
        g_autofree char *id = container_id_in(*name);
        identity_set(&identity->pod_uid, uid);
        if (uid)
            g_clear_pointer(&identity->container_id, g_free);
        if (!identity->pod_uid || !identity->container_id)
            identity_set(&identity->container_id, id);
        if (g_str_has_suffix(*name, ".service") || g_str_has_suffix(*name, ".scope"))
            identity_set(&identity->unit, *name);
    }
    if (identity->container_id || identity->pod_uid)
        g_clear_pointer(&identity->unit, g_free);
}

void identity_clear(struct identity *identity)
{
    g_free(identity->container_id);
    g_free(identity->pod_uid);
    g_free(identity->unit);
    g_free(identity->namespace);
    g_free(identity->pod);
    g_free(identity->container);
    g_free(identity->image);
    g_free(identity->workload);
    g_clear_pointer(&identity->labels, g_hash_table_unref);
}

void identity_set(char **field, const char *value)
{
    if (value && *value) {
        g_free(*field);
        *field = g_strdup(value);
    }
}

char *identity_unit_service(const struct identity *identity)
{
    const char *unit = identity->unit;
    if (!unit || !g_str_has_suffix(unit, ".service") || g_str_has_prefix(unit, "run-"))
        return NULL;
    return g_strndup(unit, MIN(strcspn(unit, "@"), strlen(unit) - strlen(".service")));
}

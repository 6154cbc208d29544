/* Tags each process with its container, pod or unit, and keeps out the pods that are not wanted. */
#include "agent/identities.h"

#include "base/array.h"
#include "base/clock.h"
#include "kube/directory.h"

/* Names can arrive after a process's first sample, so tags wait for the end of the window. */
struct untagged {
    uint32_t row;
    struct directory_entry *entry;
};

struct identities {
    const struct config *config;
    struct cgroups *cgroups;
    struct directory *directory;
    GArray *untagged;
    const struct window *window;
    uint32_t closing_window; /* later parts can still add processes to it */
};

static void on_decided(void *identities, uint64_t id, bool is_accepted)
{
    cgroups_skip(((struct identities *)identities)->cgroups, id, !is_accepted);
}

static void on_forgotten(void *identities, uint64_t id)
{
    cgroups_forget(((struct identities *)identities)->cgroups, id);
}

static void on_new_cgroup(void *directory, uint64_t id, const char *path)
{
    directory_add(directory, id, path);
}

static void catch_up(struct identities *identities, int64_t now)
{
    directory_update(identities->directory, now);
    cgroups_take_new(identities->cgroups, on_new_cgroup, identities->directory);
}

static struct directory_entry *entry_of(struct identities *identities, uint64_t cgroup)
{
    struct directory_entry *entry = directory_find(identities->directory, cgroup);
    if (entry)
        return entry;
    catch_up(identities, clock_monotonic());
    return directory_find(identities->directory, cgroup);
}

static bool accepts(void *context, uint64_t cgroup)
{
    struct identities *identities = context;
    const struct directory_entry *entry = entry_of(identities, cgroup);
    return entry ? entry->is_accepted : directory_accepts_unknown(identities->directory);
}

static void release_untagged(void *untagged)
{
    directory_entry_release(((struct untagged *)untagged)->entry);
}

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct identities *identities = state;
    identities->config = agent_config(agent);
    identities->untagged = g_array_new(FALSE, FALSE, sizeof(struct untagged));
    g_array_set_clear_func(identities->untagged, release_untagged);
    struct directory_observer observer = {identities, on_decided, on_forgotten};
    return (identities->directory = directory_new(&identities->config->kube, &observer, error));
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct identities *identities = state;
    struct recorder *recorder = agent_recorder(agent);
    identities->window = &recorder->window;
    identities->cgroups = capture_cgroups(recorder->capture);
    if (!directory_accepts_unknown(identities->directory))
        recorder->cgroup_filter = (struct cgroup_filter){accepts, identities};
    return true;
}

static void tick(void *state, int64_t now)
{
    catch_up(state, now);
}

/* What --tag has set stays. */
static void add_tag(struct profile *window, uint32_t row, const char *key, const char *value)
{
    uint32_t *tags = &profile_processes(window)[row].tags;
    if (value && *value && !profile_get_tag(window, *tags, key))
        *tags = profile_set_tag(window, *tags, profile_intern(window, key),
                                profile_intern(window, value));
}

static void add_tags(struct profile *window, uint32_t row, const struct identity *identity,
                     const struct config *config)
{
    /* A command that is run from a service, such as a CI runner, is not that service. */
    g_autofree char *service = config_is_focused(config) ? NULL : identity_unit_service(identity);
    add_tag(window, row, "service_name", identity->workload ?: identity->container ?: service);
    add_tag(window, row, "node",
            identity->pod_uid ? kube_host_name(&config->kube) : config->kube.node);
    add_tag(window, row, "namespace", identity->namespace);
    add_tag(window, row, "pod", identity->pod);
    add_tag(window, row, "container", identity->container);
    add_tag(window, row, "container_id", identity->container_id);
    add_tag(window, row, "workload", identity->workload);
    add_tag(window, row, "image", identity->image);
    add_tag(window, row, "unit", identity->unit);
    for (char **label = config->kube.labels; identity->labels && label && *label; label++) {
        g_autofree char *key = g_strconcat("label_", *label, NULL);
        add_tag(window, row, key, g_hash_table_lookup(identity->labels, *label));
    }
}

static void process_added(void *state, const struct live_process *process, uint32_t row)
{
    struct identities *identities = state;
    struct directory_entry *entry = entry_of(identities, process->cgroup);
    if (entry && identities->window->number == identities->closing_window)
        add_tags(identities->window->profile, row, &entry->identity, identities->config);
    else if (entry)
        g_array_append_vals(identities->untagged, &(struct untagged){row, g_rc_box_acquire(entry)},
                            1);
}

static void window_closing(void *state, struct profile *window)
{
    struct identities *identities = state;
    g_autoptr(GHashTable) completed = g_hash_table_new(NULL, NULL);
    catch_up(identities, clock_monotonic());
    ARRAY_FOREACH (const struct untagged, process, identities->untagged) {
        if (process->entry->next_lookup != INT64_MAX && g_hash_table_add(completed, process->entry))
            directory_complete(identities->directory, process->entry);
        add_tags(window, process->row, &process->entry->identity, identities->config);
    }
    g_array_set_size(identities->untagged, 0);
    identities->closing_window = identities->window->number;
}

json_t *identities_describe(struct agent *agent)
{
    const struct identities *identities = agent_part(agent, PART_identities);
    struct directory_stats stats = directory_stats(identities->directory);
    json_t *counts =
        json_pack("{si si}", "cgroups", stats.cgroups, "skipped_cgroups", stats.skipped);
    if (identities->config->kube.api)
        json_object_update_new(
            counts, json_pack("{si si}", "pods", stats.pods, "api_connected", stats.is_connected));
    return counts;
}

static void clear(void *state)
{
    struct identities *identities = state;
    g_array_unref(identities->untagged);
    g_clear_pointer(&identities->directory, directory_free);
}

const struct part identities_part = {
    .state_size = sizeof(struct identities),
    .prepare = prepare,
    .start = start,
    .tick = tick,
    .process_added = process_added,
    .window_closing = window_closing,
    .clear = clear,
};

#include "kube/directory.h"

#include "base/clock.h"
#include "kube/node_files.h"
#include "kube/watch.h"

/* A deleted pod's last samples may still be on their way. */
#define POD_AFTERLIFE MINUTE
#define SWEEP_INTERVAL (10 * SECOND)
/* Nothing tells of a cgroup's end. One that is forgotten too early is simply met again. */
#define IDLE_MAX (10 * MINUTE)
#define CROWD 2048
#define LOOKUP_DELAY_FIRST (100 * MILLISECOND)

struct directory {
    const struct kube_config *config;
    struct directory_observer observer;
    struct pod_selection *selection;
    struct pod_watch *watch; /* NULL without the API */
    GHashTable *pods;        /* by UID */
    GHashTable *entries;     /* by id */
    int64_t now;
    int64_t next_lookup; /* of any entry */
    int64_t next_sweep;
};

static void clear_entry(void *entry)
{
    identity_clear(&((struct directory_entry *)entry)->identity);
}

void directory_entry_release(void *entry)
{
    g_rc_box_release_full(entry, clear_entry);
}

struct directory *directory_new(const struct kube_config *config,
                                const struct directory_observer *observer, GError **error)
{
    if (config->host_root && !g_file_test(config->host_root, G_FILE_TEST_IS_DIR)) {
        fail_usage(error, "--host-root: %s is not a folder", config->host_root);
        return NULL;
    }
    struct directory *directory = g_new(struct directory, 1);
    *directory = (struct directory){
        config,
        *observer,
        pod_selection_new(config, error),
        .pods = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)pod_free),
        .entries =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, directory_entry_release),
        .now = clock_monotonic(),
    };
    if (directory->selection &&
        (!config->api || (directory->watch = pod_watch_start(config, error))))
        return directory;
    directory_free(directory);
    return NULL;
}

void directory_free(struct directory *directory)
{
    g_clear_pointer(&directory->watch, pod_watch_free);
    g_clear_pointer(&directory->selection, pod_selection_free);
    g_hash_table_unref(directory->entries);
    g_hash_table_unref(directory->pods);
    g_free(directory);
}

static bool lacks_names(const struct identity *identity)
{
    return (identity->pod_uid && !identity->pod) ||
           (identity->container_id && !identity->container);
}

void directory_complete(struct directory *directory, struct directory_entry *entry)
{
    struct identity *identity = &entry->identity;
    const struct pod *pod =
        identity->pod_uid ? g_hash_table_lookup(directory->pods, identity->pod_uid) : NULL;
    if (pod)
        pod_describe(pod, identity);
    if (lacks_names(identity))
        node_files_describe(directory->config->host_root ?: "/", identity);
}

static void decide(struct directory *directory, struct directory_entry *entry)
{
    bool is_accepted = pod_selection_accepts(directory->selection, &entry->identity);
    if (is_accepted != entry->is_accepted)
        directory->observer.decided(directory->observer.context, entry->id, is_accepted);
    entry->is_accepted = is_accepted;
}

/* A runtime writes its files a moment after a container starts, and removes them soon after. */
static void look_up(struct directory *directory, struct directory_entry *entry)
{
    directory_complete(directory, entry);
    decide(directory, entry);
    bool goes_on = lacks_names(&entry->identity) && entry->lookup_delay < MINUTE;
    entry->next_lookup = goes_on ? directory->now + entry->lookup_delay : INT64_MAX;
    entry->lookup_delay *= 2;
    directory->next_lookup = MIN(directory->next_lookup, entry->next_lookup);
}

void directory_add(struct directory *directory, uint64_t id, const char *cgroup_path)
{
    const struct directory_entry *known = directory_find(directory, id);
    if (known) {
        directory->observer.decided(directory->observer.context, id, known->is_accepted);
        return;
    }
    struct directory_entry *entry = g_rc_box_new(struct directory_entry);
    *entry = (struct directory_entry){id, .is_accepted = true, .last_used = directory->now,
                                      .lookup_delay = LOOKUP_DELAY_FIRST};
    identity_from_path(&entry->identity, cgroup_path);
    g_hash_table_insert(directory->entries, &entry->id, entry);
    look_up(directory, entry);
}

struct directory_entry *directory_find(struct directory *directory, uint64_t id)
{
    struct directory_entry *entry = g_hash_table_lookup(directory->entries, &id);
    if (entry)
        entry->last_used = directory->now;
    return entry;
}

bool directory_accepts_unknown(const struct directory *directory)
{
    return pod_selection_accepts_all(directory->selection);
}

#define FOREACH_VALUE(type, value, table)                                                          \
    GHashTableIter iterator;                                                                       \
    g_hash_table_iter_init(&iterator, table);                                                      \
    for (type *value = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&value);)

static void take_pod(struct directory *directory, struct pod *pod, bool is_deleted)
{
    pod->expiry = is_deleted ? directory->now + POD_AFTERLIFE : INT64_MAX;
    g_hash_table_replace(directory->pods, pod->common.pod_uid, pod);
    FOREACH_VALUE(struct directory_entry, entry, directory->entries)
    {
        if (g_strcmp0(entry->identity.pod_uid, pod->common.pod_uid) == 0) {
            pod_describe(pod, &entry->identity);
            decide(directory, entry);
        }
    }
}

static void doubt_pods(struct directory *directory)
{
    FOREACH_VALUE(struct pod, pod, directory->pods)
    pod->expiry = MIN(pod->expiry, directory->now + POD_AFTERLIFE);
}

static gboolean has_expired(void *uid, void *pod, void *directory)
{
    return ((struct pod *)pod)->expiry < ((struct directory *)directory)->now;
}

static gboolean forget_if_idle(void *id, void *value, void *context)
{
    const struct directory *directory = context;
    const struct directory_entry *entry = value;
    int64_t most = g_hash_table_size(directory->entries) > CROWD ? SWEEP_INTERVAL : IDLE_MAX;
    if (directory->now - entry->last_used <= most)
        return FALSE;
    directory->observer.forgotten(directory->observer.context, entry->id);
    return TRUE;
}

static void repeat_lookups(struct directory *directory)
{
    directory->next_lookup = INT64_MAX;
    FOREACH_VALUE(struct directory_entry, entry, directory->entries)
    {
        if (entry->next_lookup <= directory->now)
            look_up(directory, entry);
        directory->next_lookup = MIN(directory->next_lookup, entry->next_lookup);
    }
}

void directory_update(struct directory *directory, int64_t now)
{
    directory->now = now;
    for (struct pod_event event; directory->watch && pod_watch_next(directory->watch, &event);) {
        if (event.kind == PODS_ANEW)
            doubt_pods(directory);
        else
            take_pod(directory, event.pod, event.kind == POD_DELETED);
    }
    if (now >= directory->next_lookup)
        repeat_lookups(directory);
    if (now >= directory->next_sweep) {
        directory->next_sweep = now + SWEEP_INTERVAL;
        g_hash_table_foreach_remove(directory->pods, has_expired, directory);
        g_hash_table_foreach_remove(directory->entries, forget_if_idle, directory);
    }
}

struct directory_stats directory_stats(const struct directory *directory)
{
    struct directory_stats stats = {
        g_hash_table_size(directory->pods), g_hash_table_size(directory->entries),
        .is_connected = directory->watch && pod_watch_is_connected(directory->watch)};
    FOREACH_VALUE(const struct directory_entry, entry, directory->entries)
    stats.skipped += !entry->is_accepted;
    return stats;
}

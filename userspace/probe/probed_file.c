/*
 * A uprobe on a file fires in every process that maps it, from its first instruction on. That suits
 * static probes, which stand where their authors can afford them. A function may be as hot as
 * malloc, so its probe goes only into targets, at the price of missing a new child's first moments.
 */
#include "probe/probed_file.h"

#include <signal.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/fd.h"
#include "process/procfs.h"

/* Spans the gaps between runs of a short program, and still frees its mount in good time. */
#define UNUSED_GRACE (900 * MILLISECOND)

struct user {
    uint64_t module; /* or 0 */
    bool is_announced;
    int64_t left;       /* when it began another program, until that maps the file too */
    GPtrArray *uprobes; /* NULL until those of functions are attached */
};

struct probed_file {
    int fd;
    char *path;
    GArray *sites;
    bool has_functions;
    GHashTable *users;  /* by pid */
    GPtrArray *uprobes; /* those for every process; NULL while detached */
    GPtrArray *spent;   /* of users that are gone */
    int64_t last_used;
};

struct probed_file *probed_file_new(int fd, const char *path, GArray *sites)
{
    struct probed_file *file = g_new(struct probed_file, 1);
    *file = (struct probed_file){
        .fd = fd,
        .path = g_strdup(path),
        .sites = sites,
        .users = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .spent = g_ptr_array_new(),
        .last_used = clock_monotonic(),
    };
    ARRAY_FOREACH (const struct uprobe_plan, planned, sites)
        file->has_functions |= planned->site.is_function_entry;
    return file;
}

static void release(GPtrArray **uprobes, GPtrArray *detached)
{
    if (*uprobes)
        g_ptr_array_extend_and_steal(detached, g_steal_pointer(uprobes));
}

static void release_user(void *pid, void *user, void *detached)
{
    release(&((struct user *)user)->uprobes, detached);
}

void probed_file_free(struct probed_file *file, GPtrArray *detached)
{
    g_hash_table_foreach(file->users, release_user, detached);
    release(&file->uprobes, detached);
    release(&file->spent, detached);
    g_hash_table_unref(file->users);
    g_array_unref(file->sites);
    fd_clear(&file->fd);
    g_free(file->path);
    g_free(file);
}

static bool add_user(struct probed_file *file, uint32_t pid, uint64_t module)
{
    struct user *user = g_hash_table_lookup(file->users, GUINT_TO_POINTER(pid));
    if (!user)
        g_hash_table_insert(file->users, GUINT_TO_POINTER(pid), user = g_new0(struct user, 1));
    if (module && module != user->module)
        *user = (struct user){module, .uprobes = user->uprobes};
    user->left = 0;
    file->last_used = clock_monotonic();
    return !file->uprobes || file->has_functions;
}

bool probed_file_add_user(struct probed_file *file, uint32_t pid, uint64_t start, uint64_t end,
                          uint64_t offset)
{
    uint64_t module = 0;
    ARRAY_FOREACH (const struct uprobe_plan, planned, file->sites) {
        if (!planned->site.is_function_entry && planned->site.role == ROLE_RECORDS &&
            planned->offset - offset < end - start)
            module = start + planned->offset - offset + planned->site.module_distance;
    }
    return add_user(file, pid, module);
}

bool probed_file_inherit(struct probed_file *file, uint32_t pid, uint32_t parent_pid)
{
    struct user *namesake = g_hash_table_lookup(file->users, GUINT_TO_POINTER(pid));
    if (namesake) {
        release(&namesake->uprobes, file->spent);
        g_hash_table_remove(file->users, GUINT_TO_POINTER(pid));
    }
    const struct user *parent = g_hash_table_lookup(file->users, GUINT_TO_POINTER(parent_pid));
    return parent && !parent->left && add_user(file, pid, parent->module);
}

/* Its uprobes outlast the exec. Attaching them afresh would miss some calls, or count them twice.
 */
void probed_file_forget_user(struct probed_file *file, uint32_t pid)
{
    struct user *user = g_hash_table_lookup(file->users, GUINT_TO_POINTER(pid));
    if (user)
        *user = (struct user){.left = clock_monotonic(), .uprobes = user->uprobes};
}

static bool is_fresh(const struct probed_file *file)
{
    return clock_monotonic() - file->last_used < UNUSED_GRACE;
}

/* Ends go first, so that no start is seen whose end is missed. */
static GPtrArray *attach(const struct probed_file *file, const struct probe_review *review,
                         uint32_t pid, GError **error)
{
    GPtrArray *uprobes = g_ptr_array_new();
    for (guint i = file->sites->len; i-- > 0;) {
        const struct uprobe_plan *planned = &g_array_index(file->sites, struct uprobe_plan, i);
        bool is_for_all = !planned->site.is_function_entry || review->is_every_process;
        if (is_for_all != (pid == UPROBE_EVERY_PROCESS))
            continue;
        g_autoptr(GError) cause = NULL;
        struct uprobe *uprobe = uprobe_attach(review->uprobes, file->fd, planned, pid, &cause);
        if (uprobe)
            g_ptr_array_add(uprobes, uprobe);
        else if (!*error && (is_for_all || kill((pid_t)pid, 0) == 0))
            fail(error, "cannot attach a probe to %s: %s", file->path, cause->message);
    }
    return uprobes;
}

static void serve(struct probed_file *file, struct user *user, const struct record *process,
                  const struct probe_review *review, GError **error)
{
    if (!file->uprobes)
        file->uprobes = attach(file, review, UPROBE_EVERY_PROCESS, error);
    if (!user->uprobes && file->has_functions)
        user->uprobes = attach(file, review, process->pid, error);
    if (!user->is_announced && user->module)
        uprobes_add_module(review->uprobes, process, user->module);
    user->is_announced = true;
    file->last_used = clock_monotonic();
}

bool probed_file_update(struct probed_file *file, const struct probe_review *review, GError **error)
{
    GHashTableIter users;
    g_hash_table_iter_init(&users, file->users);
    void *pid = NULL;
    for (struct user *user; g_hash_table_iter_next(&users, &pid, (void **)&user);) {
        const struct record *process = g_hash_table_lookup(review->targets, pid);
        bool has_left = user->left && clock_monotonic() - user->left > UNUSED_GRACE;
        if (process && !user->left) {
            serve(file, user, process, review, error);
        } else if (has_left || !procfs_is_running(GPOINTER_TO_UINT(pid))) {
            release(&user->uprobes, review->detached);
            g_hash_table_iter_remove(&users);
            /* It may have been too brief to be seen, and may well be run again. */
            if (!file->uprobes && is_fresh(file))
                file->uprobes = attach(file, review, UPROBE_EVERY_PROCESS, error);
        }
    }
    release(&file->spent, review->detached);
    file->spent = g_ptr_array_new();
    if (is_fresh(file))
        return true;
    release(&file->uprobes, review->detached);
    return g_hash_table_size(file->users) > 0;
}

#include "capture/uprobes.h"

#include <bpf/bpf.h>
#include <sys/syscall.h>

#include "allocations.skel.h"
#include "base/array.h"
#include "base/fd.h"
#include "capture/programs.h"
#include "probes.skel.h"

#define DETACHING_THREADS 32
#define BLOCKS_IN_BATCH 4096

struct uprobes {
    struct capture *capture;
    struct probes_bpf *markers;
    struct allocations_bpf *allocations;
    GError *refusal; /* of a load, which is not tried again */
    uint32_t last_key;
};

struct uprobe {
    struct bpf_link *links[2];
    int sites; /* the map that has `key`, or -1 */
    uint32_t key;
};

struct uprobes *uprobes_new(struct capture *capture)
{
    return g_memdup2(&(struct uprobes){capture}, sizeof(struct uprobes));
}

void uprobes_free(struct uprobes *uprobes)
{
    capture_switches(uprobes->capture)->labels = false;
    probes_bpf__destroy(uprobes->markers);
    allocations_bpf__destroy(uprobes->allocations);
    g_clear_error(&uprobes->refusal);
    g_free(uprobes);
}

static bool load_markers(struct uprobes *uprobes, GError **error)
{
    struct probes_bpf *programs = uprobes->markers = probes_bpf__open();
    if (programs && !capture_load(uprobes->capture, programs->obj, error))
        return false;
    if (!programs || probes_bpf__attach(programs) != 0)
        return programs_fail(error);
    capture_switches(uprobes->capture)->labels = true;
    return true;
}

static bool load_allocations(struct uprobes *uprobes, GError **error)
{
    uprobes->allocations = allocations_bpf__open();
    return uprobes->allocations ? capture_load(uprobes->capture, uprobes->allocations->obj, error)
                                : programs_fail(error);
}

static bool ensure_loaded(struct uprobes *uprobes, const struct uprobe_plan *plan, GError **error)
{
    if (!uprobes->refusal && plan->allocator && !uprobes->allocations)
        load_allocations(uprobes, &uprobes->refusal);
    if (!uprobes->refusal && !plan->allocator && !uprobes->markers)
        load_markers(uprobes, &uprobes->refusal);
    return !uprobes->refusal || fail(error, "%s", uprobes->refusal->message);
}

static void detach(void *pointer, void *unused)
{
    g_autofree struct uprobe *uprobe = pointer;
    for (size_t i = 0; i < G_N_ELEMENTS(uprobe->links); i++)
        bpf_link__destroy(uprobe->links[i]);
    bpf_map_delete_elem(uprobe->sites, &uprobe->key);
}

static bool attach_programs(struct uprobes *uprobes, struct uprobe *uprobe, int fd,
                            const struct uprobe_plan *plan, uint32_t pid)
{
    const struct bpf_program *programs[2];
    if (plan->allocator) {
        *uprobe = (struct uprobe){.sites = -1, .key = plan->allocator};
        programs[0] =
            plan->allocator > ALLOCATOR_NEW ? uprobes->allocations->progs.on_return : NULL;
        programs[1] = uprobes->allocations->progs.on_entry;
    } else {
        *uprobe = (struct uprobe){.sites = bpf_map__fd(uprobes->markers->maps.probe_sites),
                                  .key = ++uprobes->last_key};
        /* The kernel runs the later of two probes first. */
        programs[0] = uprobes->markers->progs.take_probe;
        programs[1] = plan->site.has_text ? uprobes->markers->progs.touch_texts : NULL;
        if (bpf_map_update_elem(uprobe->sites, &uprobe->key, &plan->site, BPF_ANY) != 0)
            return false;
    }
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = plan->semaphore_offset,
                    .bpf_cookie = uprobe->key, .retprobe = plan->allocator && i == 0);
        if (programs[i] && !(uprobe->links[i] = bpf_program__attach_uprobe_opts(
                                 programs[i], pid == UPROBE_EVERY_PROCESS ? -1 : (int)pid, path,
                                 plan->offset, &options)))
            return false;
    }
    return true;
}

struct uprobe *uprobe_attach(struct uprobes *uprobes, int fd, const struct uprobe_plan *plan,
                             uint32_t pid, GError **error)
{
    if (!ensure_loaded(uprobes, plan, error))
        return NULL;
    struct uprobe *uprobe = g_new(struct uprobe, 1);
    if (attach_programs(uprobes, uprobe, fd, plan, pid))
        return uprobe;
    if (errno == EACCES || errno == EPERM)
        fail(error, "this kernel attaches uprobes only with CAP_SYS_ADMIN");
    else if (errno == E2BIG)
        fail(error, "too many probes are attached");
    else
        fail_errno(error, "the kernel refused the probe");
    detach(uprobe, NULL);
    return NULL;
}

void uprobes_detach_all(GPtrArray *attached)
{
    GThreadPool *threads =
        attached->len ? g_thread_pool_new(detach, NULL, DETACHING_THREADS, FALSE, NULL) : NULL;
    for (guint i = 0; i < attached->len; i++)
        g_thread_pool_push(threads, attached->pdata[i], NULL);
    if (threads)
        g_thread_pool_free(threads, FALSE, TRUE);
    g_ptr_array_unref(attached);
}

void uprobes_add_module(struct uprobes *uprobes, const struct record *process, uint64_t address)
{
    if (!uprobes->markers || uprobes->refusal)
        return;
    int map = bpf_map__fd(uprobes->markers->maps.instrumented);
    auto_fd int task = (int)syscall(SYS_pidfd_open, process->pid, 0);
    struct instrumented known;
    if (bpf_map_lookup_elem(map, &task, &known) != 0 || known.image != process->image)
        known = (struct instrumented){.image = process->image};
    size_t at = 0;
    while (at < MODULES_MAX - 1 && known.modules[at] && known.modules[at] != address)
        at++;
    if (known.modules[at] == address)
        return;
    known.modules[at] = address;
    known.knows_pause = false;
    bpf_map_update_elem(map, &task, &known, BPF_ANY);
}

void uprobes_forget_blocks(struct uprobes *uprobes, const GArray *living)
{
    if (!uprobes->allocations || uprobes->refusal)
        return;
    g_autoptr(GHashTable) images = g_hash_table_new(g_int64_hash, g_int64_equal);
    ARRAY_FOREACH (struct task_entry, thread, living)
        g_hash_table_add(images, &thread->record.image);
    int map = bpf_map__fd(uprobes->allocations->maps.blocks);
    g_autofree struct block_key *keys = g_new(struct block_key, BLOCKS_IN_BATCH);
    g_autofree uint64_t *values = g_new(uint64_t, BLOCKS_IN_BATCH);
    uint32_t bucket = 0;
    for (int result = 0; result == 0;) {
        uint32_t count = BLOCKS_IN_BATCH;
        result = bpf_map_lookup_batch(map, &bucket, &bucket, keys, values, &count, NULL);
        for (uint32_t i = 0; (result == 0 || result == -ENOENT) && i < count; i++) {
            if (!g_hash_table_contains(images, &keys[i].image))
                bpf_map_delete_elem(map, &keys[i]);
        }
    }
}

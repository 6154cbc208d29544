#include "capture/uprobes.h"

#include <bpf/bpf.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "capture/programs.h"
#include "probes.skel.h"

#define DETACHING_THREADS 16

struct uprobes {
    struct capture *capture;
    struct probes_bpf *programs;
    uint32_t last_key;
};

struct uprobe {
    struct bpf_link *link;
    struct bpf_link *touch;
    int sites;
    uint32_t key;
};

struct uprobes *uprobes_new(struct capture *capture, GError **error)
{
    AUTO(uprobes) uprobes = g_new(struct uprobes, 1);
    *uprobes = (struct uprobes){capture, probes_bpf__open()};
    if (uprobes->programs && !capture_load(capture, uprobes->programs->obj, error))
        return NULL;
    if (!uprobes->programs || probes_bpf__attach(uprobes->programs) != 0) {
        programs_fail(error);
        return NULL;
    }
    capture_switches(capture)->labels = true;
    return g_steal_pointer(&uprobes);
}

void uprobes_free(struct uprobes *uprobes)
{
    capture_switches(uprobes->capture)->labels = false;
    probes_bpf__destroy(uprobes->programs);
    g_free(uprobes);
}

static void detach(void *pointer, void *unused)
{
    g_autofree struct uprobe *uprobe = pointer;
    bpf_link__destroy(uprobe->link);
    bpf_link__destroy(uprobe->touch);
    bpf_map_delete_elem(uprobe->sites, &uprobe->key);
}

static struct bpf_link *attach(const struct bpf_program *program, const struct uprobe_place *place,
                               uint32_t pid, uint32_t key)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", place->fd);
    LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = place->semaphore_offset,
                .bpf_cookie = key);
    return bpf_program__attach_uprobe_opts(program, pid == UPROBE_EVERY_PROCESS ? -1 : (int)pid,
                                           path, place->offset, &options);
}

struct uprobe *uprobe_attach(struct uprobes *uprobes, const struct uprobe_place *place,
                             const struct probe_site *site, uint32_t pid, GError **error)
{
    struct uprobe *uprobe = g_new(struct uprobe, 1);
    *uprobe = (struct uprobe){
        .sites = bpf_map__fd(uprobes->programs->maps.probe_sites),
        .key = ++uprobes->last_key,
    };
    if (bpf_map_update_elem(uprobe->sites, &uprobe->key, site, BPF_ANY) == 0)
        uprobe->link = attach(uprobes->programs->progs.take_probe, place, pid, uprobe->key);
    /* The kernel runs the later of two probes first. */
    if (uprobe->link && site->has_text)
        uprobe->touch = attach(uprobes->programs->progs.touch_texts, place, pid, uprobe->key);
    if (uprobe->link)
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
    GThreadPool *threads = g_thread_pool_new(detach, NULL, DETACHING_THREADS, FALSE, NULL);
    for (guint i = 0; i < attached->len; i++)
        g_thread_pool_push(threads, attached->pdata[i], NULL);
    g_thread_pool_free(threads, FALSE, TRUE);
    g_ptr_array_unref(attached);
}

void uprobes_add_module(struct uprobes *uprobes, const struct record *process, uint64_t address)
{
    int map = bpf_map__fd(uprobes->programs->maps.instrumented);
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

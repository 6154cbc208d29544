#include "capture/tasks.h"

#include <bpf/bpf.h>

#include "base/fd.h"
#include "base/log.h"
#include "capture/programs.h"
#include "tasks.skel.h"

#define ENTRIES_IN_READ 256

struct task_lister {
    struct capture *capture;
    gsize once;
    struct tasks_bpf *programs;
};

struct task_lister *task_lister_new(struct capture *capture)
{
    return g_memdup2(&(struct task_lister){capture}, sizeof(struct task_lister));
}

void task_lister_free(struct task_lister *lister)
{
    tasks_bpf__destroy(lister->programs);
    g_free(lister);
}

static bool load(struct task_lister *lister, GError **error)
{
    lister->programs = tasks_bpf__open();
    if (!lister->programs)
        return programs_fail(error);
    return capture_load(lister->capture, lister->programs->obj, error);
}

static int open_iterator(const struct bpf_program *program, uint32_t pid)
{
    union bpf_iter_link_info scope = {.task.pid = pid};
    LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &scope, .iter_info_len = sizeof scope);
    auto_fd int link = bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);
    return link < 0 ? -1 : bpf_iter_create(link);
}

GArray *task_lister_run(struct task_lister *lister, uint32_t pid)
{
    if (g_once_init_enter(&lister->once)) {
        g_autoptr(GError) error = NULL;
        if (!load(lister, &error)) {
            log_warning("cannot list threads: %s", error->message);
            g_clear_pointer(&lister->programs, tasks_bpf__destroy);
        }
        g_once_init_leave(&lister->once, 1);
    }
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct task_entry));
    auto_fd int fd = lister->programs ? open_iterator(lister->programs->progs.list_task, pid) : -1;
    for (ssize_t size = fd >= 0; size > 0 || (size < 0 && errno == EAGAIN);) {
        struct task_entry part[ENTRIES_IN_READ];
        size = read(fd, part, sizeof part);
        g_array_append_vals(entries, part, MAX(size, 0) / sizeof *part);
    }
    return entries;
}

#include "capture/tasks.h"

#include "base/log.h"
#include "capture/iterator.h"
#include "capture/programs.h"
#include "tasks.skel.h"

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
    return lister->programs
               ? iterator_run(lister->programs->progs.list_task, pid, sizeof(struct task_entry))
               : g_array_new(FALSE, FALSE, sizeof(struct task_entry));
}

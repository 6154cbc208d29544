#include "capture/waits.h"

#include "base/clock.h"
#include "capture/iterator.h"
#include "capture/programs.h"
#include "capture/support.h"
#include "waits.skel.h"

struct wait_programs {
    struct waits_bpf *bpf;
    struct waits_bpf__bss *shared;
};

struct wait_programs *wait_programs_new(struct capture *capture, bool wants_waits,
                                        bool wants_markers, GError **error)
{
    AUTO(wait_programs) programs = g_new0(struct wait_programs, 1);
    struct waits_bpf *bpf = programs->bpf = waits_bpf__open();
    if (!bpf) {
        programs_fail(error);
        return NULL;
    }
    bool can_resume = support_has_resume_tracepoint();
    bpf->rodata->wants_waits = wants_waits;
    bpf->rodata->wants_markers = wants_markers;
    bpf->bss->watched_since = clock_monotonic();
    bpf_program__set_autoload(bpf->progs.on_resume, wants_waits && can_resume);
    bpf_program__set_autoload(bpf->progs.on_call_end, wants_waits && !can_resume);
    bpf_program__set_autoload(bpf->progs.list_sleeper, wants_waits);
    bpf_program__set_autoattach(bpf->progs.list_sleeper, false);
    if (!capture_load(capture, bpf->obj, error) ||
        !(programs->shared = programs_map(bpf->maps.bss, error)))
        return NULL;
    return waits_bpf__attach(bpf) == 0 || programs_fail(error) ? g_steal_pointer(&programs) : NULL;
}

void wait_programs_free(struct wait_programs *programs)
{
    if (programs->shared)
        programs_unmap(programs->bpf->maps.bss, programs->shared);
    waits_bpf__destroy(programs->bpf);
    g_free(programs);
}

void wait_programs_set_period(struct wait_programs *programs, int64_t period, int64_t now)
{
    if (!programs->shared->wait_period)
        programs->shared->watched_since = now;
    programs->shared->wait_period = period;
}

GArray *wait_programs_take_sleepers(struct wait_programs *programs, int64_t until)
{
    programs->shared->list_until = until;
    return iterator_run(programs->bpf->progs.list_sleeper, 0, sizeof(struct sleeper));
}

GArray *wait_programs_list_waiting(struct wait_programs *programs)
{
    programs->shared->list_until = 0;
    return iterator_run(programs->bpf->progs.list_sleeper, 0, sizeof(struct record));
}

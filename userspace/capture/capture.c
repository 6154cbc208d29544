#include "capture/capture.h"

#include <bpf/bpf.h>

#include "base/clock.h"
#include "capture/programs.h"
#include "sampler.skel.h"

struct capture {
    struct settings settings;
    struct query *query;
    struct sampler_bpf *sampler;
    struct cpus *cpus;
    struct cgroups *cgroups;
    struct switches *switches;
    struct rule_table *rule_table;
    struct known_functions *known_functions;
    uint64_t *target_pids;
    _Atomic size_t scratch_memory; /* programs are loaded from several threads */
    size_t code_tables;
};

bool capture_load(struct capture *capture, struct bpf_object *object, GError **error)
{
    struct bpf_object *first = capture->sampler->obj;
    if (!programs_load(object, object == first ? NULL : first, &capture->settings, error))
        return false;
    const struct bpf_map *scratches = bpf_object__find_map_by_name(object, "scratches");
    if (scratches)
        capture->scratch_memory += programs_map_size(scratches);
    return true;
}

static bool load_sampler(struct capture *capture, GError **error)
{
    struct sampler_bpf *sampler = capture->sampler = sampler_bpf__open();
    if (!sampler)
        return programs_fail(error);
    bool by_pid = capture->settings.target == TARGET_PIDS;
    bool is_nested = capture->settings.is_nested;
    bpf_program__set_autoload(sampler->progs.find_own_namespace, is_nested);
    bpf_program__set_autoload(sampler->progs.follow_fork, by_pid);
    bpf_map__set_max_entries(sampler->maps.target_pids, by_pid ? PID_LIMIT / 64 : 1);
    bpf_map__set_max_entries(sampler->maps.rings, libbpf_num_possible_cpus());
    if (!capture_load(capture, sampler->obj, error))
        return false;
    if ((is_nested && !programs_run(sampler->progs.find_own_namespace, 0)) ||
        sampler_bpf__attach(sampler) != 0)
        return programs_fail(error);
    capture->switches = programs_map(sampler->maps.switches, error);
    if (capture->switches)
        capture->rule_table = programs_map(sampler->maps.rule_table, error);
    if (capture->rule_table)
        capture->known_functions = programs_map(sampler->maps.known_functions, error);
    if (capture->known_functions)
        capture->target_pids = programs_map(sampler->maps.target_pids, error);
    if (capture->target_pids)
        capture->cgroups = cgroups_new(bpf_map__fd(sampler->maps.known_cgroups),
                                       bpf_map__fd(sampler->maps.cgroup_news), error);
    return capture->cgroups;
}

struct capture *capture_new(const struct capture_options *options, GError **error)
{
    AUTO(capture) capture = g_new0(struct capture, 1);
    capture->settings = (struct settings){
        .unwind = options->unwind,
        .ring_size = options->ring_size,
    };
    if (!target_fill_settings(&options->target, &capture->settings, error))
        return NULL;
    capture->query = query_new(error);
    if (!capture->query || !load_sampler(capture, error))
        return NULL;
    capture->cpus = cpus_new(bpf_program__fd(capture->sampler->progs.take_sample),
                             bpf_map__fd(capture->sampler->maps.rings), options->ring_size,
                             &options->event, error);
    return capture->cpus ? g_steal_pointer(&capture) : NULL;
}

void capture_free(struct capture *capture)
{
    g_clear_pointer(&capture->cpus, cpus_free);
    g_clear_pointer(&capture->cgroups, cgroups_free);
    if (capture->sampler) {
        programs_unmap(capture->sampler->maps.switches, capture->switches);
        programs_unmap(capture->sampler->maps.rule_table, capture->rule_table);
        programs_unmap(capture->sampler->maps.target_pids, capture->target_pids);
        programs_unmap(capture->sampler->maps.known_functions, capture->known_functions);
        sampler_bpf__destroy(capture->sampler);
    }
    g_clear_pointer(&capture->query, query_free);
    g_free(capture);
}

void capture_set_period(struct capture *capture, int64_t period)
{
    cpus_set_period(capture->cpus, period);
}

struct switches *capture_switches(struct capture *capture)
{
    return capture->switches;
}

void capture_add_pid(struct capture *capture, uint32_t pid)
{
    g_assert(capture->settings.target == TARGET_PIDS && pid < PID_LIMIT);
    __atomic_fetch_or(&capture->target_pids[pid / 64], UINT64_C(1) << pid % 64, __ATOMIC_RELAXED);
}

bool capture_may_sample(const struct capture *capture, uint32_t pid)
{
    return capture->settings.target != TARGET_PIDS ||
           (pid < PID_LIMIT && capture->target_pids[pid / 64] >> pid % 64 & 1);
}

struct cgroups *capture_cgroups(struct capture *capture)
{
    return capture->cgroups;
}

int capture_wakeup_fd(const struct capture *capture)
{
    return capture->cpus->wakeup_fd;
}

void capture_drain(struct capture *capture, int64_t until, const struct drain_handlers *handlers)
{
    cpus_clear_wakeups(capture->cpus);
    drain_cpus(capture->cpus, until, handlers);
    cpus_maintain(capture->cpus, until);
}

struct rule_table *capture_rule_table(struct capture *capture)
{
    return capture->rule_table;
}

void capture_set_code_table(struct capture *capture, uint32_t pid, const struct code_table *table)
{
    /* With the map full, the process's samples all miss: slower, but still right. */
    int map = bpf_map__fd(capture->sampler->maps.code_tables);
    if (!table)
        capture->code_tables -= bpf_map_delete_elem(map, &pid) == 0;
    else if (bpf_map_update_elem(map, &pid, table, BPF_EXIST) != 0)
        capture->code_tables += bpf_map_update_elem(map, &pid, table, BPF_ANY) == 0;
}

void capture_set_runtime_setup(struct capture *capture, struct runtime_key key,
                               const struct runtime_setup *setup)
{
    int map = bpf_map__fd(capture->sampler->maps.runtime_setups);
    if (!setup)
        capture->switches->runtime_processes -= bpf_map_delete_elem(map, &key) == 0;
    else if (bpf_map_update_elem(map, &key, setup, BPF_EXIST) != 0)
        capture->switches->runtime_processes += bpf_map_update_elem(map, &key, setup, BPF_ANY) == 0;
}

struct known_functions *capture_known_functions(struct capture *capture)
{
    return capture->known_functions;
}

struct query *capture_query(struct capture *capture)
{
    return capture->query;
}

struct capture_stats capture_stats(const struct capture *capture)
{
    const struct cpus *cpus = capture->cpus;
    struct capture_stats stats = {0};
    g_autofree struct cpu_state *states = g_new0(struct cpu_state, cpus->count);
    bpf_map_lookup_elem(bpf_map__fd(capture->sampler->maps.cpu_states), &(uint32_t){0}, states);
    for (int i = 0; i < cpus->count; i++) {
        for (int kind = 0; kind < COUNT_KINDS; kind++)
            stats.counts[kind] += states[i].counts[kind];
        stats.ring_bytes += cpus->each[i].ring.size;
        stats.ring_bytes_used += ring_used(&cpus->each[i].ring);
        stats.kernel_memory += cpus->each[i].sideband.page ? SIDEBAND_SIZE : 0;
    }
    stats.kernel_memory += stats.ring_bytes + capture->scratch_memory + sizeof(struct rule_table) +
                           programs_map_size(capture->sampler->maps.target_pids) +
                           capture->code_tables * sizeof(struct code_table) +
                           sizeof(struct known_functions) +
                           capture->switches->runtime_processes * sizeof(struct runtime_setup);
    return stats;
}

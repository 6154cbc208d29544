/* Whether a task is one that cprof was asked to profile. This runs before any other work. */
#pragma once

#include "bpf/cgroup.bpf.h"

#define CGROUP_HIERARCHIES_MAX 20
#define CGROUP_DEPTH_MAX 32

/* The thread's id in cprof's PID namespace, or 0 if it cannot be seen from there. */
static __always_inline __u32 visible_tid(struct task_struct *task)
{
    if (!settings.is_nested)
        return task->pid;
    const struct switches *own = only_value(&switches);
    struct pid *pid = task->thread_pid;
    if (!own || pid->level < own->pid_level)
        return 0;
    struct pid_number number = pid_number_at(pid, own->pid_level);
    return number.namespace == own->pid_namespace ? number.id : 0;
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
    return settings.is_nested ? visible_tid(task->group_leader) : (__u32)task->tgid;
}

static __always_inline __u64 *target_word(__u32 pid)
{
    __u32 index = pid / 64;
    return bpf_map_lookup_elem(&target_pids, &index);
}

static __always_inline bool is_target_pid(__u32 pid)
{
    __u64 *word = target_word(pid);
    return word && *word >> pid % 64 & 1;
}

static __always_inline struct cgroup *cgroup_in_hierarchy(struct task_struct *task)
{
    struct css_set *set = BPF_CORE_READ(task, cgroups);
    if (!settings.cgroup_hierarchy)
        return BPF_CORE_READ(set, dfl_cgrp);
    struct list_head *head = (void *)set + bpf_core_field_offset(struct css_set, cgrp_links);
    struct list_head *node = BPF_CORE_READ(head, next);
    for (int i = 0; i < CGROUP_HIERARCHIES_MAX && node != head; i++) {
        struct cgrp_cset_link *link =
            (void *)node - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link);
        struct cgroup *cgroup = BPF_CORE_READ(link, cgrp);
        if ((__u32)BPF_CORE_READ(cgroup, root, hierarchy_id) == settings.cgroup_hierarchy)
            return cgroup;
        node = BPF_CORE_READ(node, next);
    }
    return NULL;
}

static __always_inline bool is_in_target_cgroup(struct task_struct *task)
{
    struct cgroup *cgroup = cgroup_in_hierarchy(task);
    for (int depth = 0; depth < CGROUP_DEPTH_MAX && cgroup; depth++) {
        if (BPF_CORE_READ(cgroup, kn, id) == settings.cgroup_id)
            return true;
        cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
    }
    return false;
}

static __always_inline bool has_target_name(struct task_struct *task)
{
    __u32 patterns = settings.included_comms + settings.excluded_comms;
    if (!patterns)
        return true;
    __u64 name[2];
    copy_name(name, task->group_leader);
    /* Exclusions come last in the list, and win. */
    for (__u32 i = COMM_PATTERNS_MAX; i-- > 0;) {
        const volatile struct comm_pattern *pattern = &settings.comms[i];
        if (i < patterns && !(((name[0] & pattern->mask[0]) ^ pattern->bytes[0]) |
                              ((name[1] & pattern->mask[1]) ^ pattern->bytes[1])))
            return i < settings.included_comms;
    }
    return !settings.included_comms;
}

/* The task's pid if it is a target, else 0. */
static __noinline __u32 target_pid(struct task_struct *task)
{
    __u32 pid = visible_pid(task);
    if (!pid || (settings.target == TARGET_PIDS && !is_target_pid(pid)) ||
        (settings.target == TARGET_CGROUP && !is_in_target_cgroup(task)))
        return 0;
    return has_target_name(task) && !is_in_skipped_cgroup(task) ? pid : 0;
}

/*
 * Which cgroup a task is in, and whether user space has asked to skip it.
 *
 * A cgroup's names are sent once, from here. /proc would show them too late for a process that has
 * ended or moved, and only in part from inside a cgroup namespace.
 */
#pragma once

#include "bpf/shared.bpf.h"

#define CGROUP_NAMES_MAX 12

static __always_inline struct cgroup *deeper_cgroup(struct cgroup *best, struct css_set *set,
                                                    __u32 controller)
{
    struct cgroup_subsys_state **states =
        (void *)set + bpf_core_field_offset(struct css_set, subsys);
    struct cgroup *other = states[controller]->cgroup;
    return other->level >= best->level ? other : best;
}

/* Under v1 a task has a cgroup in each hierarchy, and the deepest says most about it. */
static __always_inline struct cgroup *task_cgroup(struct task_struct *task)
{
    struct css_set *set = task->cgroups;
    struct cgroup *cgroup = set->dfl_cgrp;
    if (settings.has_cgroup_v1 && bpf_core_enum_value_exists(enum cgroup_subsys_id, cpu_cgrp_id))
        cgroup =
            deeper_cgroup(cgroup, set, bpf_core_enum_value(enum cgroup_subsys_id, cpu_cgrp_id));
    if (settings.has_cgroup_v1 && bpf_core_enum_value_exists(enum cgroup_subsys_id, pids_cgrp_id))
        cgroup =
            deeper_cgroup(cgroup, set, bpf_core_enum_value(enum cgroup_subsys_id, pids_cgrp_id));
    return cgroup;
}

/* Each hierarchy numbers its cgroups from 1, so the top byte tells them apart. It is 0 for v2. */
static __always_inline __u64 task_cgroup_id(struct task_struct *task)
{
    struct cgroup *cgroup = task_cgroup(task);
    return cgroup->kn->id | (__u64)cgroup->root->hierarchy_id << 56;
}

/* With the ring or the map full, the next record from the cgroup tries again. */
static __always_inline void announce_cgroup(struct task_struct *task, __u64 id)
{
    struct cgroup_news *news = bpf_ringbuf_reserve(&cgroup_news, sizeof *news, 0);
    if (!news)
        return;
    news->id = id;
    news->size = 0;
    struct cgroup *cgroup = task_cgroup(task);
    for (int i = 0; i < CGROUP_NAMES_MAX; i++) {
        /* Going through memory keeps the verifier from following each length by itself. */
        __u64 used = *(volatile __u64 *)&news->size;
        if (used > sizeof news->names - CGROUP_NAME_SIZE)
            break;
        long size = bpf_probe_read_kernel_str(news->names + used, CGROUP_NAME_SIZE,
                                              BPF_CORE_READ(cgroup, kn, name));
        if (size <= 1)
            break;
        news->size = used + size;
        cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
    }
    bpf_ringbuf_submit(news, BPF_RB_NO_WAKEUP);
    __u8 skipped = false;
    bpf_map_update_elem(&known_cgroups, &id, &skipped, BPF_NOEXIST);
}

static __always_inline bool is_in_skipped_cgroup(struct task_struct *task)
{
    __u64 id = task_cgroup_id(task);
    const __u8 *skipped = bpf_map_lookup_elem(&known_cgroups, &id);
    if (skipped)
        return *skipped;
    announce_cgroup(task, id);
    return false;
}

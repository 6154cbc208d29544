/*
 * The few kernel types that cprof reads. CO-RE finds each field by name when the program loads, so
 * the build needs no BTF and only the names here must be right.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
    struct list_head *next;
};

struct pid {
    unsigned int level;
    struct upid {
    } numbers[1];
};

struct xol_area {
    unsigned long vaddr;
};

struct uprobes_state {
    struct xol_area *xol_area;
};

struct return_instance {
    unsigned long orig_ret_vaddr;
};

struct uprobe_task {
    unsigned long vaddr;
    unsigned long xol_vaddr;
    struct return_instance *return_instances;
};

struct percpu_counter {
    __s64 count;
};

struct mm_struct {
    unsigned long start_code;
    unsigned long start_stack;
    struct percpu_counter rss_stat[4];
    struct uprobes_state uprobes_state;
};

/*
 * Before Linux 6.2. Reach it only through mm_struct: for a type that the kernel lacks, libbpf goes
 * on to search the modules, which takes CAP_SYS_ADMIN.
 */
struct mm_rss_stat {
    struct {
        __s64 counter;
    } count[4];
};

struct mm_struct___counted {
    struct mm_rss_stat rss_stat;
};

struct cfs_bandwidth {
    __u64 throttled_time;
};

struct task_group {
    struct task_group *parent;
    struct cfs_bandwidth cfs_bandwidth;
};

struct kernfs_node {
    const char *name;
    __u64 id;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
};

struct cgroup {
    struct cgroup_subsys_state self;
    int level;
    struct kernfs_node *kn;
    struct cgroup_root *root;
};

struct cgrp_cset_link {
    struct cgroup *cgrp;
    struct list_head cgrp_link;
};

struct css_set {
    struct cgroup_subsys_state *subsys[1];
    struct cgroup *dfl_cgrp;
    struct list_head cgrp_links;
};

struct thread_struct {
#ifdef __TARGET_ARCH_arm64
    struct {
        unsigned long tp_value;
    } uw;
#else
    unsigned long fsbase;
#endif
};

struct task_struct {
    unsigned int flags;
    int pid;
    int tgid;
    unsigned int __state;
    unsigned in_iowait : 1;
    unsigned long nvcsw;
    unsigned long nivcsw;
    struct task_group *sched_task_group;
    struct uprobe_task *utask;
    struct files_struct *files;
    struct fs_struct *fs;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 start_time;
    __u64 self_exec_id;
    char comm[16];
    struct css_set *cgroups;
    struct thread_struct thread;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop

enum cgroup_subsys_id {
    cpu_cgrp_id,
    pids_cgrp_id,
};

/* The kernel's struct upid, read in one call. */
struct pid_number {
    __u32 id;
    __u64 namespace;
};

static __always_inline struct pid_number pid_number_at(struct pid *pid, __u32 level)
{
    struct pid_number number;
    bpf_probe_read_kernel(&number, sizeof number,
                          (void *)pid + bpf_core_field_offset(struct pid, numbers) +
                              level * sizeof number);
    return number;
}

/* `to` is aligned for words. */
static __always_inline void copy_name(void *to, struct task_struct *task)
{
    const __u64 *from = (void *)task + bpf_core_field_offset(struct task_struct, comm);
    ((__u64 *)to)[0] = from[0];
    ((__u64 *)to)[1] = from[1];
}

static __always_inline __u64 task_thread_pointer(struct task_struct *task)
{
#ifdef __TARGET_ARCH_arm64
    return task->thread.uw.tp_value;
#else
    return task->thread.fsbase;
#endif
}

enum resident_kind {
    RESIDENT_FILE,
    RESIDENT_ANONYMOUS,
    RESIDENT_SHARED = 3
};

/* Each CPU keeps a few pages to itself before it adds them here. */
#define MM_PAGES(mm, kind)                                                                         \
    ({                                                                                             \
        __s64 pages = 0;                                                                           \
        if (bpf_core_field_exists(((struct mm_struct___counted *)(mm))->rss_stat.count))           \
            pages =                                                                                \
                BPF_CORE_READ((struct mm_struct___counted *)(mm), rss_stat.count[kind].counter);   \
        else                                                                                       \
            pages = (mm)->rss_stat[kind].count;                                                    \
        pages > 0 ? pages : 0;                                                                     \
    })

char LICENSE[] SEC("license") = "Dual MIT/GPL";

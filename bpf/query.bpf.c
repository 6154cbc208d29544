/*
 * Questions that user space puts to the kernel by running a program once.
 *
 * Naming a kernel address here costs a microsecond. Reading /proc/kallsyms costs a tenth of a
 * second and megabytes, and goes stale whenever a module or a BPF program is loaded.
 */
#include "bpf/kernel.bpf.h"

__u32 own_pid_level;
__u64 own_pid_namespace;
char symbol_name[640];

SEC("raw_tp")
int find_own_namespace(void *context)
{
    struct pid *pid = BPF_CORE_READ(bpf_get_current_task_btf(), thread_pid);
    own_pid_level = BPF_CORE_READ(pid, level);
    own_pid_namespace = (__u64)BPF_CORE_READ(pid_at_level(pid, own_pid_level), ns);
    return 0;
}

/* Gives "name" or "name [module]", and for an unknown address its digits. */
SEC("raw_tp")
int name_address(struct bpf_raw_tracepoint_args *context)
{
    __u64 address = context->args[0];
    bpf_snprintf(symbol_name, sizeof symbol_name, "%ps", &address, sizeof address);
    return 0;
}

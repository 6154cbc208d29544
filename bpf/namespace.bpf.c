/* Tells, when run once, which PID namespace cprof is in. */
#include "bpf/kernel.bpf.h"

__u32 own_pid_level;
__u64 own_pid_namespace;

SEC("raw_tp")
int find_own_namespace(void *context)
{
    struct pid *pid = BPF_CORE_READ(bpf_get_current_task_btf(), thread_pid);
    own_pid_level = BPF_CORE_READ(pid, level);
    own_pid_namespace = pid_number_at(pid, own_pid_level).namespace;
    return 0;
}

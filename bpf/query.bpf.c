/*
 * Names a kernel address, when run once. That costs a microsecond. Reading /proc/kallsyms costs a
 * tenth of a second and megabytes, and goes stale whenever a module or a BPF program is loaded.
 *
 * It uses no kernel type, so loading it reads no BTF.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";
char symbol_name[640];

/* Gives "name" or "name [module]", and for an unknown address its digits. */
SEC("raw_tp")
int name_address(struct bpf_raw_tracepoint_args *context)
{
    __u64 address = context->args[0];
    bpf_snprintf(symbol_name, sizeof symbol_name, "%ps", &address, sizeof address);
    return 0;
}

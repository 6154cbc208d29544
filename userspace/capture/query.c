#include "capture/query.h"

#include <bpf/bpf.h>

#include "capture/programs.h"
#include "query.skel.h"

struct query {
    struct query_bpf *programs;
};

struct query *query_new(GError **error)
{
    programs_route_log();
    AUTO(query) query = g_new0(struct query, 1);
    query->programs = query_bpf__open_and_load();
    if (query->programs)
        return g_steal_pointer(&query);
    programs_fail(error);
    return NULL;
}

void query_free(struct query *query)
{
    query_bpf__destroy(query->programs);
    g_free(query);
}

static bool run(const struct bpf_program *program, uint64_t argument)
{
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument, .ctx_size_in = sizeof argument);
    return bpf_prog_test_run_opts(bpf_program__fd(program), &options) == 0;
}

bool query_own_namespace(struct query *query, struct settings *settings, GError **error)
{
    if (!run(query->programs->progs.find_own_namespace, 0))
        return fail_errno(error, "cannot ask the kernel for cprof's PID namespace");
    settings->pid_level = query->programs->bss->own_pid_level;
    settings->pid_namespace = query->programs->bss->own_pid_namespace;
    return true;
}

struct kernel_symbol query_kernel_symbol(struct query *query, uint64_t address)
{
    char *text = query->programs->bss->symbol_name;
    if (!run(query->programs->progs.name_address, address) || !*text ||
        g_str_has_prefix(text, "0x"))
        return (struct kernel_symbol){0};
    char *module = strstr(text, " [");
    if (module) {
        *module = '\0';
        module += strlen(" [");
        module[strcspn(module, " ]")] = '\0';
    }
    return (struct kernel_symbol){text, module};
}

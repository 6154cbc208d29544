#include "capture/query.h"

#include <bpf/bpf.h>
#include <sys/stat.h>

#include "capture/programs.h"
#include "namespace.skel.h"
#include "query.skel.h"

#define HOST_PID_NAMESPACE 0xEFFFFFFCU /* its inode, which the kernel fixes */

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

bool query_own_namespace(struct settings *settings, GError **error)
{
    /* The host's needs no translation, which spares reading the kernel's BTF once more. */
    struct stat own;
    if (stat("/proc/self/ns/pid", &own) == 0 && own.st_ino == HOST_PID_NAMESPACE)
        return true;
    struct namespace_bpf *programs = namespace_bpf__open_and_load();
    bool is_found =
        (programs && run(programs->progs.find_own_namespace, 0)) || programs_fail(error);
    if (is_found) {
        settings->pid_level = programs->bss->own_pid_level;
        settings->pid_namespace = programs->bss->own_pid_namespace;
    }
    namespace_bpf__destroy(programs);
    return is_found;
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

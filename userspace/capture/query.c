#include "capture/query.h"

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

struct kernel_symbol query_kernel_symbol(struct query *query, uint64_t address)
{
    char *text = query->programs->bss->symbol_name;
    if (!programs_run(query->programs->progs.name_address, address) || !*text ||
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

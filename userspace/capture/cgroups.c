#include "capture/cgroups.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "bpf/records.h"

struct cgroups {
    int known_fd;
    struct ring_buffer *news;
    cgroup_taker *take;
    void *context;
};

static int take_news(void *context, void *data, size_t size)
{
    const struct cgroups *cgroups = context;
    const struct cgroup_news *news = data;
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *name = news->names; name < news->names + news->size; name += strlen(name) + 1)
        g_string_prepend_c(g_string_prepend(path, name), '/');
    cgroups->take(cgroups->context, news->id, path->str);
    return 0;
}

struct cgroups *cgroups_new(int known_fd, int news_fd, GError **error)
{
    g_autofree struct cgroups *cgroups = g_new0(struct cgroups, 1);
    cgroups->known_fd = known_fd;
    cgroups->news = ring_buffer__new(news_fd, take_news, cgroups, NULL);
    if (cgroups->news)
        return g_steal_pointer(&cgroups);
    fail_errno(error, "cannot map the BPF ring for cgroups");
    return NULL;
}

void cgroups_free(struct cgroups *cgroups)
{
    ring_buffer__free(cgroups->news);
    g_free(cgroups);
}

void cgroups_take_new(struct cgroups *cgroups, cgroup_taker *take, void *context)
{
    cgroups->take = take;
    cgroups->context = context;
    ring_buffer__consume(cgroups->news);
}

void cgroups_skip(struct cgroups *cgroups, uint64_t id, bool skip)
{
    bpf_map_update_elem(cgroups->known_fd, &id, &(uint8_t){skip}, BPF_ANY);
}

void cgroups_forget(struct cgroups *cgroups, uint64_t id)
{
    bpf_map_delete_elem(cgroups->known_fd, &id);
}

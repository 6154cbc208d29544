/* --debuginfod: fetches what a window lacked on a thread of its own, for later windows to use. */
#include "agent/agent.h"
#include "binary/debuginfod.h"
#include "unwind/late_names.h"

#define WINDOWS_WAITING_MAX 4

struct debug_fetcher {
    const struct config *config;
    struct debuginfod *servers;
    struct worker *worker;
    int waiting; /* atomic */
};

static bool wanted(const struct config *config)
{
    return config->debuginfod_urls;
}

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct debug_fetcher *fetcher = state;
    fetcher->config = agent_config(agent);
    fetcher->servers = debuginfod_open(fetcher->config->debuginfod_urls, error);
    fetcher->worker = worker_new("cprof-debuginfo");
    return fetcher->servers;
}

static void fetch(void *context, void *item)
{
    struct debug_fetcher *fetcher = context;
    g_auto(GStrv) build_ids = item;
    for (char **id = build_ids; *id; id++)
        debuginfod_fetch(fetcher->servers, *id);
    g_atomic_int_add(&fetcher->waiting, -1);
}

static void window_closed(void *state, const struct profile *window)
{
    struct debug_fetcher *fetcher = state;
    if (g_atomic_int_get(&fetcher->waiting) >= WINDOWS_WAITING_MAX)
        return;
    g_autoptr(GPtrArray) build_ids = late_names_wanted(window);
    g_ptr_array_add(build_ids, NULL);
    g_atomic_int_inc(&fetcher->waiting);
    worker_add(fetcher->worker, fetch, fetcher, g_strdupv((char **)build_ids->pdata));
}

/* The recording is over, so the one profile of the run can wait for its names. */
static bool finish(void *state, GError **error)
{
    struct debug_fetcher *fetcher = state;
    if (!fetcher->config->output)
        debuginfod_cancel(fetcher->servers);
    g_clear_pointer(&fetcher->worker, worker_free);
    return true;
}

static void clear(void *state)
{
    struct debug_fetcher *fetcher = state;
    g_clear_pointer(&fetcher->worker, worker_free);
    g_clear_pointer(&fetcher->servers, debuginfod_close);
}

const struct part debug_fetcher_part = {
    .state_size = sizeof(struct debug_fetcher),
    .wanted = wanted,
    .prepare = prepare,
    .window_closed = window_closed,
    .finish = finish,
    .clear = clear,
};

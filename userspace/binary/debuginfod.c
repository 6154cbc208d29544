#include "binary/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <stdatomic.h>

#include "base/fd.h"
#include "base/library.h"
#include "base/log.h"

#define ASKED_MAX 65536

#define FUNCTIONS(X)                                                                               \
    X(debuginfod_begin)                                                                            \
    X(debuginfod_end)                                                                              \
    X(debuginfod_find_debuginfo)                                                                   \
    X(debuginfod_set_progressfn) X(debuginfod_set_user_data) X(debuginfod_get_user_data)
DEFINE_LIBRARY(client, "libdebuginfod.so.1", FUNCTIONS)

struct debuginfod {
    debuginfod_client *handle;
    GHashTable *asked;
    atomic_bool is_cancelled;
    bool has_warned;
};

char *debuginfod_cache_folder(void)
{
    const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
    return chosen ? g_strdup(chosen)
                  : g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
}

static int should_stop(debuginfod_client *handle, long done, long total)
{
    return ((struct debuginfod *)client.debuginfod_get_user_data(handle))->is_cancelled;
}

struct debuginfod *debuginfod_open(char **urls, GError **error)
{
    for (char **url = urls; *url; url++) {
        if (!g_str_has_prefix(*url, "http://") && !g_str_has_prefix(*url, "https://")) {
            fail_usage(error, "--debuginfod takes URLs such as https://debuginfod.debian.net");
            return NULL;
        }
    }
    if (!client_load(error))
        return NULL;
    g_autofree char *list = g_strjoinv(" ", urls);
    g_autofree char *cache = debuginfod_cache_folder();
    g_mkdir_with_parents(cache, 0700);
    g_setenv("DEBUGINFOD_URLS", list, TRUE);
    g_setenv("DEBUGINFOD_CACHE_PATH", cache, TRUE);
    debuginfod_client *handle = client.debuginfod_begin();
    if (!handle) {
        fail(error, "cannot start the debuginfod client");
        return NULL;
    }
    struct debuginfod *servers = g_new(struct debuginfod, 1);
    *servers =
        (struct debuginfod){handle, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    client.debuginfod_set_user_data(handle, servers);
    client.debuginfod_set_progressfn(handle, should_stop);
    return servers;
}

void debuginfod_close(struct debuginfod *servers)
{
    client.debuginfod_end(servers->handle);
    g_hash_table_unref(servers->asked);
    g_free(servers);
}

void debuginfod_fetch(struct debuginfod *servers, const char *build_id)
{
    if (g_hash_table_size(servers->asked) == ASKED_MAX)
        g_hash_table_remove_all(servers->asked);
    /* It becomes part of a URL and a path, and may come from a stored window. */
    if (servers->is_cancelled || build_id[strspn(build_id, "0123456789abcdef")] ||
        !g_hash_table_add(servers->asked, g_strdup(build_id)))
        return;
    auto_fd int fd =
        client.debuginfod_find_debuginfo(servers->handle, (const unsigned char *)build_id, 0, NULL);
    if (fd < 0 && fd != -ENOENT && !servers->is_cancelled && !servers->has_warned) {
        log_warning("debuginfod: %s", g_strerror(-fd));
        servers->has_warned = true;
    }
}

void debuginfod_cancel(struct debuginfod *servers)
{
    servers->is_cancelled = true;
}

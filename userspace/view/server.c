#include "view/server.h"

#include <glib-unix.h>
#include <sys/random.h>

#include "base/log.h"

#define TOKEN_LENGTH 32

struct private_server {
    struct http_server *http;
    char token[TOKEN_LENGTH + 1];
    http_handler *handle;
    void *context;
};

/* It takes equally long wherever the first difference is. */
static bool has_token(const struct private_server *server, const char *path)
{
    if (strlen(path) < TOKEN_LENGTH + 2)
        return false;
    int difference = path[TOKEN_LENGTH + 1] ^ '/';
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        difference |= path[i + 1] ^ server->token[i];
    return !difference;
}

static void on_request(void *context, struct http_request *request, const char *path)
{
    const struct private_server *server = context;
    /* Any other name is a page whose DNS now points here. A tunnel may change the port. */
    const char *host = http_request_header(request, "Host") ?: "";
    if (!g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:\\d+)?$", host,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0))
        http_respond_text(request, 421, "ask for 127.0.0.1 or localhost\n");
    else if (has_token(server, path))
        server->handle(server->context, request, path + TOKEN_LENGTH + 2);
    else
        http_respond_text(request, 404, "open the whole address that cprof view printed\n");
}

struct private_server *private_server_new(unsigned port, http_handler *handle, void *context,
                                          GError **error)
{
    AUTO(private_server) server = g_new0(struct private_server, 1);
    *server = (struct private_server){.handle = handle, .context = context};
    if (getentropy(server->token, TOKEN_LENGTH) != 0) {
        fail_errno(error, "cannot make a token");
        return NULL;
    }
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        server->token[i] = "0123456789abcdef"[server->token[i] & 15];
    g_autofree char *address = g_strdup_printf("127.0.0.1:%u", port);
    server->http = http_server_new(address, on_request, server, error);
    return server->http ? g_steal_pointer(&server) : NULL;
}

void private_server_free(struct private_server *server)
{
    g_clear_pointer(&server->http, http_server_free);
    g_free(server);
}

char *private_server_url(const struct private_server *server)
{
    return g_strdup_printf("http://%s/%s/", http_server_address(server->http), server->token);
}

static gboolean on_signal(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

void private_server_run(const struct private_server *server, const char *user)
{
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    guint interrupt = g_unix_signal_add(SIGINT, on_signal, loop);
    guint terminate = g_unix_signal_add(SIGTERM, on_signal, loop);
    const char *address = http_server_address(server->http);
    if (!*(g_getenv("DISPLAY") ?: "") && !*(g_getenv("WAYLAND_DISPLAY") ?: ""))
        log_info("there is no display; on your own machine, first run: ssh -N -L %s:%s %s@%s",
                 strrchr(address, ':') + 1, address, user, g_get_host_name());
    log_info("serving until Ctrl-C");
    g_main_loop_run(loop);
    g_source_remove(interrupt);
    g_source_remove(terminate);
}

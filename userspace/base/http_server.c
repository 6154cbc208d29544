#include "base/http_server.h"

#include <microhttpd.h>

#include "base/library.h"
#include "base/listener.h"

#define CONNECTIONS_MAX 128U
#define CONNECTIONS_OF_ONE_CLIENT_MAX 32U
#define IDLE_SECONDS 10U

#define FUNCTIONS(X)                                                                               \
    X(MHD_start_daemon)                                                                            \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_get_daemon_info)                                                                         \
    X(MHD_get_timeout)                                                                             \
    X(MHD_run)                                                                                     \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)
DEFINE_LIBRARY(mhd, "libmicrohttpd.so.12", FUNCTIONS)

struct http_server {
    GSource source;
    struct MHD_Daemon *daemon;
    char *address;
    http_handler *handle;
    void *context;
};

struct http_request {
    struct MHD_Connection *connection;
    bool is_answered;
};

const char *http_request_header(const struct http_request *request, const char *name)
{
    return mhd.MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_request_argument(const struct http_request *request, const char *name)
{
    return mhd.MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

void http_respond(struct http_request *request, unsigned status, const char *content_type,
                  const void *body, size_t size, const char *const *headers)
{
    struct MHD_Response *response =
        mhd.MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return;
    mhd.MHD_add_response_header(response, "Content-Type", content_type);
    mhd.MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    for (; headers && *headers; headers += 2)
        mhd.MHD_add_response_header(response, headers[0], headers[1]);
    request->is_answered = mhd.MHD_queue_response(request->connection, status, response) == MHD_YES;
    mhd.MHD_destroy_response(response);
}

void http_respond_text(struct http_request *request, unsigned status, const char *text)
{
    http_respond(request, status, "text/plain; charset=utf-8", text, strlen(text), NULL);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body, size_t *body_size, void **state)
{
    struct http_server *server = context;
    struct http_request request = {connection};
    if (g_str_equal(method, "GET") || g_str_equal(method, "HEAD"))
        server->handle(server->context, &request, path);
    else
        http_respond(&request, MHD_HTTP_METHOD_NOT_ALLOWED, "text/plain", "", 0,
                     (const char *const[]){"Allow", "GET, HEAD", NULL});
    if (!request.is_answered)
        http_respond_text(&request, MHD_HTTP_NOT_FOUND, "not found\n");
    return request.is_answered ? MHD_YES : MHD_NO;
}

static gboolean on_ready(GSource *source, GSourceFunc callback, void *data)
{
    struct http_server *server = (struct http_server *)source;
    mhd.MHD_run(server->daemon);
    unsigned long long milliseconds = 0;
    bool has_timeout = mhd.MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES;
    g_source_set_ready_time(
        source, has_timeout ? g_get_monotonic_time() + (gint64)milliseconds * 1000 : -1);
    return G_SOURCE_CONTINUE;
}

struct http_server *http_server_new(const char *address, http_handler *handle, void *context,
                                    GError **error)
{
    static GSourceFuncs functions = {.dispatch = on_ready};
    int listener = mhd_load(error) ? listener_open(address, error) : -1;
    if (listener < 0)
        return NULL;
    AUTO(http_server) server = (struct http_server *)g_source_new(&functions, sizeof *server);
    server->address = listener_address(listener);
    server->handle = handle;
    server->context = context;
    server->daemon = mhd.MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        CONNECTIONS_OF_ONE_CLIENT_MAX, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon) {
        fail_errno(error, "cannot serve on %s", server->address);
        return NULL;
    }
    int events = mhd.MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    g_source_add_unix_fd(&server->source, events, G_IO_IN);
    g_source_attach(&server->source, NULL);
    return g_steal_pointer(&server);
}

void http_server_free(struct http_server *server)
{
    if (server->daemon) {
        g_source_destroy(&server->source);
        mhd.MHD_stop_daemon(server->daemon);
    }
    g_free(server->address);
    g_source_unref(&server->source);
}

const char *http_server_address(const struct http_server *server)
{
    return server->address;
}

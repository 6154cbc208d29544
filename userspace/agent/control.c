/* Carries out what `cprof ctl` asks. */
#include <fcntl.h>
#include <glib-unix.h>

#include "agent/control_socket.h"
#include "agent/output.h"
#include "agent/status.h"
#include "agent/uploads.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/text.h"

#define CLIENTS_MAX 64

struct client {
    struct control *control;
    int fd;
    guint watch; /* until its request has come */
    bool awaits_flush;
};

struct control {
    struct agent *agent;
    int folder; /* shares the store's lock, which then lasts until the socket is gone */
    int listener;
    guint watch;
    GQueue clients;
};

static void client_free(void *pointer)
{
    struct client *client = pointer;
    g_clear_handle_id(&client->watch, g_source_remove);
    fd_clear(&client->fd);
    g_free(client);
}

static void answer(const struct client *client, const char *key, const char *text)
{
    g_autofree char *printable = text_printable(text);
    json_auto_t *message = json_pack("{ss}", key, printable);
    control_socket_send(client->fd, message);
}

static bool set(struct agent *agent, const json_t *request, GError **error)
{
    const struct config *config = agent_config(agent);
    int64_t frequency =
        json_integer_value(json_object_get(request, "frequency")) ?: config->frequency;
    const char *list = json_string_value(json_object_get(request, "features"));
    uint32_t features = config->features;
    if (frequency < 1 || frequency > FREQUENCY_MAX)
        return fail(error, "the frequency must be from 1 to %d", FREQUENCY_MAX);
    return (!list || features_apply(list, config_is_focused(config), &features, error)) &&
           agent_reconfigure(agent, frequency, features, error);
}

static bool carry_out(struct agent *agent, const char *verb, const json_t *request, GError **error)
{
    if (g_str_equal(verb, "pause"))
        agent_set_paused(agent, PAUSE_EVERYTHING, true);
    else if (g_str_equal(verb, "resume"))
        agent_set_paused(agent, PAUSE_EVERYTHING | PAUSE_SAMPLING, false);
    else if (g_str_equal(verb, "pause-sampling"))
        agent_set_paused(agent, PAUSE_SAMPLING, true);
    else if (g_str_equal(verb, "resume-sampling"))
        agent_set_paused(agent, PAUSE_SAMPLING, false);
    else if (g_str_equal(verb, "stop"))
        agent_stop(agent);
    else if (g_str_equal(verb, "set"))
        return set(agent, request, error);
    else if (!g_str_equal(verb, "status"))
        return fail(error, "the recorder does not know '%s'", verb);
    return true;
}

static gboolean on_request(int fd, GIOCondition condition, void *context)
{
    struct client *client = context;
    struct control *control = client->control;
    client->watch = 0;
    json_auto_t *request = control_socket_receive(fd);
    const char *verb = json_string_value(json_object_get(request, "verb")) ?: "";
    if (g_str_equal(verb, "flush")) {
        client->awaits_flush = true;
        agent_flush(control->agent);
        return G_SOURCE_REMOVE;
    }
    g_autoptr(GError) error = NULL;
    if (carry_out(control->agent, verb, request, &error)) {
        json_auto_t *status = status_describe(control->agent);
        control_socket_send(fd, status);
    } else {
        answer(client, "error", error->message);
    }
    /* Whoever said stop learns from the hang-up that all is written. */
    if (!g_str_equal(verb, "stop")) {
        g_queue_remove(&control->clients, client);
        client_free(client);
    }
    return G_SOURCE_REMOVE;
}

static gboolean on_connection(int listener, GIOCondition condition, void *context)
{
    struct control *control = context;
    int fd = control_socket_accept(listener, &store_folder(output_store(control->agent))->owner);
    if (fd < 0)
        return G_SOURCE_CONTINUE;
    if (control->clients.length == CLIENTS_MAX)
        client_free(g_queue_pop_head(&control->clients));
    struct client *client = g_new(struct client, 1);
    *client =
        (struct client){control, fd, g_unix_fd_add(fd, G_IO_IN | G_IO_HUP, on_request, client)};
    g_queue_push_tail(&control->clients, client);
    return G_SOURCE_CONTINUE;
}

/* On the worker, after the window that the flush closed. */
static void answer_flush(void *agent, void *client)
{
    const char *name = output_last_stored(agent);
    g_autofree char *file = name ? g_strconcat(name, STORE_WINDOW_ENDING, NULL) : NULL;
    uploads_hurry(agent);
    answer(client, file ? "window" : "error", file ?: "the window could not be stored");
    client_free(client);
}

static void tick(void *state, int64_t now)
{
    struct control *control = state;
    for (GList *link = control->clients.head, *next = NULL; link; link = next) {
        next = link->next;
        if (((struct client *)link->data)->awaits_flush) {
            worker_add(agent_worker(control->agent), answer_flush, control->agent, link->data);
            g_queue_delete_link(&control->clients, link);
        }
    }
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct control *control = state;
    const struct folder *folder = store_folder(output_store(agent));
    g_autoptr(GError) problem = NULL;
    control->agent = agent;
    control->listener = control_socket_listen(folder, &problem);
    if (problem && agent_config(agent)->start_paused)
        return fail(error, "%s, so nothing could end --start-paused", problem->message);
    if (problem) {
        log_warning("%s; 'cprof ctl' will not work", problem->message);
        return true;
    }
    control->folder = fcntl(folder->fd, F_DUPFD_CLOEXEC, 0);
    control->watch = g_unix_fd_add(control->listener, G_IO_IN, on_connection, control);
    return true;
}

static void clear(void *state)
{
    struct control *control = state;
    if (!control->watch)
        return;
    g_source_remove(control->watch);
    unlinkat(control->folder, CONTROL_SOCKET_NAME, 0);
    close(control->listener);
    close(control->folder);
    g_queue_clear_full(&control->clients, client_free);
}

const struct part control_part = {
    .state_size = sizeof(struct control),
    .wanted = config_keeps_windows,
    .start = start,
    .tick = tick,
    .clear = clear,
};

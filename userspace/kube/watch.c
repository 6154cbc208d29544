#include "kube/watch.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/http_client.h"
#include "base/log.h"
#include "base/secret.h"

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"
#define WATCH_SECONDS_MIN 900
/* etcd holds no object of even half this size. */
#define LINE_SIZE_MAX ((size_t)8 * 1024 * 1024)
/* A watch that ends sooner is not opened again at once. */
#define HEALTHY_AGE (10 * SECOND)

struct pod_watch {
    char *url;
    char *token_file;
    char *ca;
    struct http_client *client;
    GThread *thread;
    GAsyncQueue *events;
    GAsyncQueue *stop;
    atomic_bool is_connected;

    GString *line; /* these belong to the thread */
    bool has_events;
    bool has_warned;
    GError *problem;
};

static void push(struct pod_watch *watch, struct pod_event event)
{
    g_async_queue_push(watch->events, g_memdup2(&event, sizeof event));
}

static bool take_line(struct pod_watch *watch)
{
    json_auto_t *event = json_loadb(watch->line->str, watch->line->len, JSON_ALLOW_NUL, NULL);
    const char *type = json_string_value(json_object_get(event, "type"));
    const json_t *object = json_object_get(event, "object");
    if (!type)
        return fail(&watch->problem, "the answer is not a watch of pods");
    if (g_str_equal(type, "ERROR")) {
        /* 410 only says that the watch has expired. */
        return json_integer_value(json_object_get(object, "code")) != 410 &&
               fail(&watch->problem, "%s",
                    json_string_value(json_object_get(object, "message")) ?: "an error");
    }
    if (!watch->has_events)
        push(watch, (struct pod_event){PODS_ANEW});
    if (watch->has_warned)
        log_info("the Kubernetes API answers again");
    watch->has_warned = false;
    watch->has_events = true;
    watch->is_connected = true;
    struct pod *pod = pod_parse(object);
    if (pod)
        push(watch,
             (struct pod_event){g_str_equal(type, "DELETED") ? POD_DELETED : POD_PRESENT, pod});
    return true;
}

static bool take_bytes(void *context, const char *bytes, size_t size)
{
    struct pod_watch *watch = context;
    for (const char *end; (end = memchr(bytes, '\n', size));
         size -= end + 1 - bytes, bytes = end + 1) {
        g_string_append_len(watch->line, bytes, end - bytes);
        if (watch->line->len && !take_line(watch))
            return false;
        g_string_truncate(watch->line, 0);
    }
    g_string_append_len(watch->line, bytes, (gssize)size);
    return watch->line->len <= LINE_SIZE_MAX || fail(&watch->problem, "an event is too large");
}

static bool explain_refusal(const struct http_answer *answer, GError **error)
{
    json_auto_t *status = json_loads(answer->body->str, 0, NULL);
    return fail(error, "HTTP %ld: %.300s", answer->status,
                json_string_value(json_object_get(status, "message")) ?: "no reason given");
}

/* Returns how long the server asks us to stay away. */
static int64_t watch_once(struct pod_watch *watch)
{
    g_autofree char *token = secret_read(watch->token_file, &watch->problem);
    if (!token)
        return 0;
    /* At random, so that the nodes do not all come back at once. */
    int seconds = g_random_int_range(WATCH_SECONDS_MIN, 2 * WATCH_SECONDS_MIN);
    g_autofree char *url = g_strdup_printf("%s&timeoutSeconds=%d", watch->url, seconds);
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headers, g_strconcat("Authorization: Bearer ", token, NULL));
    g_ptr_array_add(headers, g_strdup("Accept: application/json"));
    struct http_call call = {"GET",
                             url,
                             headers,
                             .tls.ca = watch->ca,
                             .shuns_proxy = true,
                             .timeout = seconds * SECOND + MINUTE,
                             take_bytes,
                             watch};
    g_autoptr(GError) error = NULL;
    watch->has_events = false;
    g_string_truncate(watch->line, 0);
    AUTO(http_answer) answer = http_client_call(watch->client, &call, &error);
    if (answer && answer->status != 200)
        explain_refusal(answer, &error);
    /* A connection that breaks after it has worked is only worth a word if the next one fails. */
    if (!watch->problem && !watch->has_events)
        watch->problem = g_steal_pointer(&error);
    return answer ? answer->retry_after : 0;
}

static void *run(void *context)
{
    struct pod_watch *watch = context;
    for (unsigned failures = 0;;) {
        int64_t start = clock_monotonic();
        int64_t delay = watch_once(watch);
        g_autoptr(GError) problem = g_steal_pointer(&watch->problem);
        if (g_async_queue_length(watch->stop) > 0)
            return NULL;
        if (problem && !watch->has_warned)
            log_warning("cannot watch pods, so new ones are not profiled until that works: %s",
                        problem->message);
        watch->has_warned |= problem != NULL;
        watch->is_connected = !problem;
        failures = !problem && clock_monotonic() - start > HEALTHY_AGE ? 1 : failures + 1;
        if (g_async_queue_timeout_pop(watch->stop, (delay + http_backoff(failures)) / MICROSECOND))
            return NULL;
    }
}

static char *server_of(const struct kube_config *config, GError **error)
{
    const char *host = g_getenv("KUBERNETES_SERVICE_HOST");
    const char *port = g_getenv("KUBERNETES_SERVICE_PORT") ?: "443";
    if (g_strcmp0(g_uri_peek_scheme(config->api), "https") == 0)
        return g_strdup(config->api);
    if (g_ascii_strcasecmp(config->api, "in-cluster") != 0)
        fail_usage(error, "--kube-api takes in-cluster or an https:// URL");
    else if (!host || !*host)
        fail(error,
             "--kube-api in-cluster works only in a pod: KUBERNETES_SERVICE_HOST is not set");
    else
        return g_strdup_printf(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    return NULL;
}

static bool set_up(struct pod_watch *watch, const struct kube_config *config, GError **error)
{
    g_autofree char *server = server_of(config, error);
    if (!server)
        return false;
    const char *folder = config->credentials ?: SERVICE_ACCOUNT;
    watch->token_file = g_build_filename(folder, "token", NULL);
    watch->ca = g_build_filename(folder, "ca.crt", NULL);
    g_autofree char *name = g_ascii_strdown(kube_host_name(config), -1);
    g_autofree char *node = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *pods = g_build_path("/", server, "api/v1/pods", NULL);
    /* Version 0 is served from the API server's cache, and spares etcd a pass over every pod. */
    watch->url = g_strconcat(pods, "?watch=true&resourceVersion=0&fieldSelector=spec.nodeName%3D",
                             node, NULL);
    g_autofree char *token = secret_read(watch->token_file, error);
    return token && (watch->client = http_client_new(error));
}

struct pod_watch *pod_watch_start(const struct kube_config *config, GError **error)
{
    struct pod_watch *watch = g_new0(struct pod_watch, 1);
    watch->events = g_async_queue_new();
    watch->stop = g_async_queue_new();
    watch->line = g_string_new(NULL);
    if (!set_up(watch, config, error)) {
        pod_watch_free(watch);
        return NULL;
    }
    watch->thread = g_thread_new("cprof-pods", run, watch);
    return watch;
}

void pod_watch_free(struct pod_watch *watch)
{
    if (watch->thread) {
        g_async_queue_push(watch->stop, watch);
        http_client_set_deadline(watch->client, 0);
        g_thread_join(watch->thread);
    }
    for (struct pod_event event; pod_watch_next(watch, &event);)
        g_clear_pointer(&event.pod, pod_free);
    g_clear_pointer(&watch->client, http_client_free);
    g_async_queue_unref(watch->events);
    g_async_queue_unref(watch->stop);
    g_string_free(watch->line, TRUE);
    g_free(watch->url);
    g_free(watch->token_file);
    g_free(watch->ca);
    g_free(watch);
}

bool pod_watch_next(struct pod_watch *watch, struct pod_event *event)
{
    g_autofree struct pod_event *next = g_async_queue_try_pop(watch->events);
    if (next)
        *event = *next;
    return next;
}

bool pod_watch_is_connected(const struct pod_watch *watch)
{
    return watch->is_connected;
}

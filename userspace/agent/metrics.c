/* --listen: /metrics in Prometheus's text format, and /healthz. */
#include "agent/status.h"
#include "base/http_server.h"
#include "base/log.h"

struct metric {
    const char *name; /* one that ends in _total is a counter */
    const char *key;  /* in the status */
    const char *label;
    const char *help;
};

/* With a label, the key names an object that has a number for each of the label's values. */
static const struct metric own_metrics[] = {
    {"uptime_seconds", "uptime_seconds", NULL, "Time since the recording began."},
    {"sampling_hertz", "rate", NULL, "The present rate on each CPU; 0 while paused."},
    {"samples_total", "samples", NULL, "CPU samples recorded."},
    {"whole_stacks_total", "whole_stacks", NULL, "CPU samples whose stack is whole."},
    {"losses_total", "losses", "cause", "Things dropped."},
    {"windows_total", "windows", "event", "Windows closed, stored, not written and removed."},
    {"data_bytes", "data_bytes", NULL, "Size of the data folder after the latest window."},
    {"buffer_bytes", "buffer_bytes", "kind", "The kernel's buffers, and the open window."},
    {"identity", "identity", "kind",
     "Cgroups known and skipped; with the API, pods and 1 if it answers."},
    {"cpu_seconds_total", "cpu_seconds", "part", "CPU time that cprof used."},
    {"memory_bytes", "memory_bytes", "part", "Memory that cprof holds, without page cache."},
};

static const struct metric upload_metrics[] = {
    {"upload_backlog_windows", "waiting", NULL, "Windows that wait to be sent."},
    {"upload_sent_total", "sent", NULL, "Windows that the server took."},
    {"upload_refused_total", "refused", NULL, "Windows that the server refused for good."},
    {"upload_lost_total", "lost", NULL, "Windows that were gone before they could be sent."},
    {"upload_retries_total", "retries", NULL, "Tries that failed and will be repeated."},
    {"upload_bytes_total", "bytes", NULL, "Bytes that the server took."},
    {"upload_last_success_timestamp_seconds", "last_success", NULL, "When it last took a window."},
};

struct metrics {
    struct agent *agent;
    struct http_server *server;
};

static void write_header(GString *out, const struct metric *metric)
{
    g_string_append_printf(out, "# HELP cprof_%s %s\n# TYPE cprof_%s %s\n", metric->name,
                           metric->help, metric->name,
                           g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge");
}

static void write_line(GString *out, const char *name, const char *label, const char *value,
                       double number)
{
    g_string_append_printf(out, "cprof_%s", name);
    if (label) {
        g_autoptr(GString) quoted = g_string_new(value);
        g_string_replace(quoted, "\\", "\\\\", 0);
        g_string_replace(quoted, "\"", "\\\"", 0);
        g_string_replace(quoted, "\n", "\\n", 0);
        g_string_append_printf(out, "{%s=\"%s\"}", label, quoted->str);
    }
    g_string_append_printf(out, " %.15g\n", number);
}

static void write_own(GString *out, const struct metric *metric, json_t *value)
{
    write_header(out, metric);
    if (!metric->label)
        write_line(out, metric->name, NULL, NULL, json_number_value(value));
    const char *key = NULL;
    json_t *each = NULL;
    json_object_foreach(value, key, each)
        write_line(out, metric->name, metric->label, key, json_number_value(each));
}

static void write_uploads(GString *out, const struct metric *metric, const json_t *uploads)
{
    write_header(out, metric);
    for (size_t i = 0; i < json_array_size(uploads); i++) {
        const json_t *upload = json_array_get(uploads, i);
        write_line(out, metric->name, "destination",
                   json_string_value(json_object_get(upload, "destination")),
                   json_number_value(json_object_get(upload, metric->key)));
    }
}

static void serve_metrics(struct agent *agent, struct http_request *request)
{
    json_auto_t *status = status_describe(agent);
    g_autoptr(GString) out = g_string_new(NULL);
    write_header(out, &(struct metric){"build_info", .help = "Always 1."});
    write_line(out, "build_info", "version", json_string_value(json_object_get(status, "version")),
               1);
    for (size_t i = 0; i < G_N_ELEMENTS(own_metrics); i++)
        write_own(out, &own_metrics[i], json_object_get(status, own_metrics[i].key));
    for (size_t i = 0; i < G_N_ELEMENTS(upload_metrics); i++)
        write_uploads(out, &upload_metrics[i], json_object_get(status, "uploads"));
    http_respond(request, 200, "text/plain; version=0.0.4; charset=utf-8", out->str, out->len,
                 NULL);
}

/* A restart would not mend a server's outage, so uploads have no say in health. */
static void handle(void *context, struct http_request *request, const char *path)
{
    struct agent *agent = ((struct metrics *)context)->agent;
    bool is_stuck = agent_paused(agent) & PAUSE_BACKLOG;
    if (g_str_equal(path, "/metrics"))
        serve_metrics(agent, request);
    else if (g_str_equal(path, "/healthz"))
        http_respond_text(request, is_stuck ? 503 : 200,
                          is_stuck ? "the disk is too slow\n" : "ok\n");
}

static bool wanted(const struct config *config)
{
    return config->listen;
}

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct metrics *metrics = state;
    metrics->agent = agent;
    return (metrics->server = http_server_new(agent_config(agent)->listen, handle, metrics, error));
}

static bool start(void *state, struct agent *agent, GError **error)
{
    log_info("serving http://%s/metrics", http_server_address(((struct metrics *)state)->server));
    return true;
}

static void clear(void *state)
{
    g_clear_pointer(&((struct metrics *)state)->server, http_server_free);
}

const struct part metrics_part = {
    .state_size = sizeof(struct metrics),
    .wanted = wanted,
    .prepare = prepare,
    .start = start,
    .clear = clear,
};

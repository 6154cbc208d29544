/* The features fileio, mainthreadio and net: slow calls as markers. */
#include "capture/calls.h"

#include <netdb.h>
#include <sys/un.h>

#include "agent/agent.h"
#include "unwind/markers.h"

struct calls {
    struct calls_bpf *programs;
};

static char *join_path(const struct call_payload *call)
{
    GString *path = g_string_new(NULL);
    const char *parts = (const char *)call->bytes;
    for (const char *part = parts; part < parts + call->size; part += strlen(part) + 1) {
        g_string_prepend(path, part);
        g_string_prepend_c(path, '/');
    }
    g_string_prepend(path, call->is_cut ? "..." : path->len ? "" : "/");
    return g_string_free(path, FALSE);
}

static char *describe_peer(const struct call_payload *call)
{
    struct sockaddr_storage address = {0};
    memcpy(&address, call->bytes, MIN(call->size, sizeof address - 1));
    if (address.ss_family == AF_UNIX) {
        const char *name = ((struct sockaddr_un *)&address)->sun_path;
        bool is_abstract = !name[0] && name[1];
        return g_strconcat("unix:", is_abstract ? "@" : "", name + is_abstract, NULL);
    }
    char host[NI_MAXHOST];
    char port[sizeof "65535"];
    if (getnameinfo((struct sockaddr *)&address, sizeof address, host, sizeof host, port,
                    sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return g_strdup_printf("address family %d", address.ss_family);
    return g_strdup_printf(address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

static void decode(void *context, const struct record *record, struct live_thread *thread)
{
    struct recorder *recorder = context;
    const struct call_payload *call = record_payload(record);
    const struct call_row *row = &call_rows[call->number];
    bool is_network = call->subject == SUBJECT_PEER;
    g_autofree char *subject = is_network ? describe_peer(call)
                               : call->subject == SUBJECT_PATH
                                   ? g_strndup((char *)call->bytes, call->size)
                                   : join_path(call);
    struct marker_field fields[] = {
        {is_network ? "peer" : "path", is_network ? FIELD_STRING : FIELD_PATH, subject},
        {"bytes", FIELD_BYTES, NULL, call->result},
    };
    if (call->result < 0)
        fields[1] = (struct marker_field){"error", FIELD_NAME,
                                          strerrorname_np((int)-call->result) ?: "interrupted"};
    struct marker_entry entry = {
        .name = is_network && row->socket_name ? row->socket_name : row->name,
        .category = is_network ? "Network" : "File I/O",
        .places = is_network ? 0 : MARKER_IN_FILE_IO,
        .phase = MARKER_INTERVAL,
        .start = (int64_t)call->start,
        .end = (int64_t)record->time,
        .fields = fields,
        .field_count = 1 + (row->returns_bytes || call->result < 0),
    };
    struct stack_slot slot = {&recorder->window.profile->markers,
                              window_add_marker(&recorder->window, thread, &entry),
                              offsetof(struct marker, stack)};
    recorder_add_stack(recorder, slot, record, thread, 0);
}

#define OWN_FEATURES (FEATURE_BIT(FILEIO) | FEATURE_BIT(MAINTHREADIO) | FEATURE_BIT(NET))

static bool wanted(const struct config *config)
{
    return config->features & OWN_FEATURES;
}

static bool start(void *state, struct agent *agent, GError **error)
{
    const struct config *config = agent_config(agent);
    struct recorder *recorder = agent_recorder(agent);
    struct call_options options = {config->io_threshold, config_has(config, FEATURE_MAINTHREADIO),
                                   config_has(config, FEATURE_FILEIO),
                                   config_has(config, FEATURE_NET)};
    recorder->decoders[RECORD_CALL] = (struct decoder){decode, recorder};
    return (((struct calls *)state)->programs =
                call_programs_new(recorder->capture, &options, error));
}

static void clear(void *state)
{
    call_programs_free(((struct calls *)state)->programs);
}

const struct part calls_part = {
    .state_size = sizeof(struct calls),
    .wanted = wanted,
    .features = OWN_FEATURES,
    .start = start,
    .clear = clear,
};

#include <stdio.h>

#include "agent/config.h"
#include "agent/control_socket.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/ctl_status.h"

static const char *const verbs[] = {
    "status", "pause", "resume", "pause-sampling", "resume-sampling", "flush", "set", "stop", NULL};

struct ctl_settings {
    char *data;
    bool json;
    int64_t frequency;
    char **features;
};

#define FIELD(name) offsetof(struct ctl_settings, name)

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"data", 0, OPTION_TEXT, FIELD(data), "DIR", "the recorder's data folder (./cprof.data)"},
        {"json", 0, OPTION_FLAG, FIELD(json), NULL, "print the answer as JSON"},
        /* Beside a recorder, as in its pod, the variables hold the values that it began with. */
        {"frequency", 'F', OPTION_FREQUENCY, FIELD(frequency), "HZ", "for set: the new rate", 1,
         FREQUENCY_MAX, .is_target = true},
        {"features", 0, OPTION_LIST, FIELD(features), "LIST",
         "for set: the new features, or changes such as +lines,-kernel", .is_target = true},
        {0},
    },
};

static char *choose_verb(char **operands, GError **error)
{
    g_autofree char *verb = g_ascii_strdown(operands[0] ?: "", -1);
    struct suggestion suggestion = {verb};
    for (const char *const *each = verbs; *verb && *each; each++)
        suggestion_consider(&suggestion, *each);
    g_autofree char *all = g_strjoinv(", ", (char **)verbs);
    if (!g_strv_contains(verbs, verb) && suggestion.best)
        fail_usage(error, "there is no verb '%s'; did you mean '%s'?", verb, suggestion.best);
    else if (!g_strv_contains(verbs, verb))
        fail_usage(error, "say one of %s", all);
    else if (operands[1])
        fail_usage(error, "'%s' is one word too many; %s", operands[1],
                   g_str_equal(verb, "set") ? "write set --frequency HZ --features LIST"
                                            : "a data folder is named with --data");
    else
        return g_steal_pointer(&verb);
    return NULL;
}

static json_t *make_request(const char *verb, const struct ctl_settings *settings, GError **error)
{
    if (!g_str_equal(verb, "set"))
        return json_pack("{ss}", "verb", verb);
    g_autofree char *list = settings->features ? g_strjoinv(",", settings->features) : NULL;
    if (!list && !settings->frequency)
        fail_usage(error, "set needs --frequency HZ or --features LIST");
    else if (!list || features_apply(list, false, &(uint32_t){0}, error))
        return json_pack("{ss sI ss*}", "verb", verb, "frequency", settings->frequency, "features",
                         list);
    return NULL;
}

static void show(const char *verb, json_t *answer, const char *data)
{
    const char *window = json_string_value(json_object_get(answer, "window"));
    g_autofree char *line =
        window ? g_build_filename(data, window, NULL) : ctl_status_summary(answer);
    if (window)
        puts(line);
    else if (g_str_equal(verb, "status"))
        ctl_status_print(answer);
    else
        log_info("%s", g_str_equal(verb, "stop") ? "stopped" : line);
}

static bool await_hang_up(int fd, GError **error)
{
    return read(fd, &(char){0}, 1) == 0 || fail(error, "the recorder has not yet stopped");
}

static bool control(const struct ctl_settings *settings, char **operands, GError **error)
{
    const char *data = settings->data ?: STORE_DEFAULT_PATH;
    g_autofree char *verb = choose_verb(operands, error);
    json_auto_t *request = verb ? make_request(verb, settings, error) : NULL;
    auto_fd int fd = request ? control_socket_connect(data, error) : -1;
    if (fd < 0)
        return false;
    control_socket_send(fd, request);
    json_auto_t *answer = control_socket_receive(fd);
    const char *refusal = json_string_value(json_object_get(answer, "error"));
    if (!answer || refusal)
        return fail(error, "%s", refusal ?: "the recorder did not answer");
    if (g_str_equal(verb, "stop") && !await_hang_up(fd, error))
        return false;
    if (settings->json) {
        json_dumpf(answer, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
        putchar('\n');
    } else {
        show(verb, answer, data);
    }
    return true;
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    return control(settings, invocation->operands, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command ctl_command = {
    .name = "ctl",
    .usage = "VERB [options]",
    .summary = "Ask a running recorder for its state, or steer it",
    .details =
        "Verbs:\n"
        "  status                           configuration, losses, backlog and own cost\n"
        "  pause, resume                    everything\n"
        "  pause-sampling, resume-sampling  only samples; markers go on\n"
        "  flush                            store the open window, and print its path\n"
        "  set                              change --frequency or --features\n"
        "  stop                             end the recording, and wait until all is written\n",
    .settings_size = sizeof(struct ctl_settings),
    .groups = {{&options}},
    .run = run,
};

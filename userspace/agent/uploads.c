/* --upload: one uploader for each destination. */
#include "agent/uploads.h"

#include "agent/output.h"
#include "base/clock.h"
#include "base/log.h"
#include "upload/uploader.h"

#define JITTER_MAX (30 * SECOND)
#define EXIT_PATIENCE (10 * SECOND)

struct uploads {
    const struct config *config;
    struct sender **senders;     /* each until its uploader starts */
    struct uploader **uploaders; /* ends in NULL */
};

static bool wanted(const struct config *config)
{
    return config_keeps_windows(config) && config->upload.urls;
}

static void append_number(char **text, const char *separator, guint number)
{
    g_autofree char *old = *text;
    *text = g_strdup_printf("%s%s%u", old, separator, number);
}

/* Destinations on one host, or that differ only in their query, still need names of their own. */
static void tell_apart(struct sender **senders, guint count)
{
    for (guint later = count; later-- > 1;) {
        struct address *address = senders[later]->address;
        guint same_name = 1;
        guint same_id = 1;
        for (guint i = 0; i < later; i++) {
            same_name += g_str_equal(senders[i]->address->shown, address->shown);
            same_id += g_str_equal(senders[i]->address->id, address->id);
        }
        if (same_name > 1)
            append_number(&address->shown, "#", same_name);
        if (same_id > 1)
            append_number(&address->id, "-", same_id);
    }
}

static bool prepare(void *state, struct agent *agent, GError **error)
{
    struct uploads *uploads = state;
    uploads->config = agent_config(agent);
    char **urls = uploads->config->upload.urls;
    guint count = g_strv_length(urls);
    uploads->senders = g_new0(struct sender *, count);
    uploads->uploaders = g_new0(struct uploader *, count + 1);
    for (guint i = 0; i < count; i++) {
        if (!(uploads->senders[i] = sender_new(urls[i], &uploads->config->upload, error)))
            return false;
        if (g_strv_contains((const char *const *)urls + i + 1, urls[i]))
            return fail_usage(error, "--upload: %s is given twice",
                              uploads->senders[i]->address->shown);
    }
    tell_apart(uploads->senders, count);
    return true;
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct uploads *uploads = state;
    const struct config *config = uploads->config;
    int64_t jitter = config->upload.jitter;
    /* A ring is flushed by hand, when somebody is waiting. */
    if (jitter < 0)
        jitter = config->ring ? 0 : MIN(config->window / 2, JITTER_MAX);
    for (guint i = 0; config->upload.urls[i]; i++) {
        uploads->uploaders[i] =
            uploader_start(g_steal_pointer(&uploads->senders[i]), output_store(agent),
                           agent_run_id(agent), jitter, error);
        if (!uploads->uploaders[i])
            return false;
    }
    return true;
}

static struct uploader **uploaders_of(struct agent *agent)
{
    static struct uploader *none[] = {NULL};
    const struct uploads *uploads = agent_part(agent, PART_uploads);
    return uploads ? uploads->uploaders : none;
}

void uploads_offer(struct agent *agent, const char *name)
{
    for (struct uploader **each = uploaders_of(agent); *each; each++) {
        if (name)
            uploader_add(*each, name);
        else
            uploader_count_loss(*each);
    }
}

void uploads_withdraw(struct agent *agent, const char *name)
{
    for (struct uploader **each = uploaders_of(agent); *each; each++)
        uploader_withdraw(*each, name);
}

void uploads_hurry(struct agent *agent)
{
    for (struct uploader **each = uploaders_of(agent); *each; each++)
        uploader_hurry(*each);
}

json_t *uploads_describe(struct agent *agent)
{
    json_t *list = json_array();
    for (struct uploader **each = uploaders_of(agent); *each; each++) {
        struct upload_status status = uploader_status(*each);
        json_array_append_new(
            list, json_pack("{ss sI sI sI sI sI sI sI ss?}", "destination", status.destination,
                            "waiting", status.waiting, "sent", status.sent, "refused",
                            status.refused, "lost", status.lost, "retries", status.retries, "bytes",
                            status.bytes, "last_success", status.last_success / SECOND, "problem",
                            *status.problem ? status.problem : NULL));
    }
    return list;
}

static bool report(struct uploader *uploader)
{
    struct upload_status status = uploader_status(uploader);
    bool is_complete = !status.waiting && !status.refused && !status.lost;
    if (is_complete)
        log_info("uploaded %d window%s to %s", (int)status.sent, status.sent == 1 ? "" : "s",
                 status.destination);
    else
        log_warning("uploads to %s: %d sent, %d refused, %d lost, %d left for the next run",
                    status.destination, (int)status.sent, (int)status.refused, (int)status.lost,
                    (int)status.waiting);
    return is_complete;
}

static bool finish(void *state, GError **error)
{
    struct uploads *uploads = state;
    int64_t deadline = clock_monotonic() + EXIT_PATIENCE;
    for (struct uploader **each = uploads->uploaders; *each; each++)
        uploader_wind_up(*each, deadline);
    bool is_complete = true;
    for (struct uploader **each = uploads->uploaders; *each; each++) {
        uploader_join(*each);
        is_complete &= report(*each);
    }
    /* A service is started again and goes on. A script that made one recording must be told. */
    bool is_bounded = uploads->config->duration || config_is_focused(uploads->config);
    return is_complete || !is_bounded ||
           fail(error, "not every window was uploaded; 'cprof upload' can send them later");
}

static void clear(void *state)
{
    struct uploads *uploads = state;
    for (guint i = 0; uploads->config->upload.urls[i]; i++) {
        g_clear_pointer(&uploads->senders[i], sender_free);
        g_clear_pointer(&uploads->uploaders[i], uploader_free);
    }
    g_free((void *)uploads->senders);
    g_free((void *)uploads->uploaders);
}

const struct part uploads_part = {
    .state_size = sizeof(struct uploads),
    .wanted = wanted,
    .prepare = prepare,
    .start = start,
    .finish = finish,
    .clear = clear,
};

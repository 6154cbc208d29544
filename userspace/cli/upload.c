#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/filter_options.h"
#include "cli/finishing.h"
#include "cli/upload_options.h"
#include "profile/merge.h"
#include "upload/sender.h"

#define TRIES_MAX 5

struct upload_command_settings {
    struct reading_settings reading;
    struct upload_config upload;
    struct finishing_settings finishing;
};

#define FIELD(name) offsetof(struct upload_command_settings, name)

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"format", 0, OPTION_TEXT, FIELD(upload.settings.format), "FORMAT",
         "for http(s):// and s3://: json (default) or another that export writes",
         .choices = export_format_names},
        {0},
    },
};

struct progress {
    struct sender *sender;
    struct finishing *finishing;
    unsigned sent;
    unsigned refused;
};

static bool send_window(void *context, const struct selected *selected, GError **error)
{
    struct progress *progress = context;
    AUTO(profile) window = profile_new();
    profile_merge_events(window, selected->window);
    finishing_apply(progress->finishing, window);
    const char *shown = progress->sender->address->shown;
    AUTO(shipment) shipment = sender_pack(progress->sender, window, error);
    for (unsigned tries = 1; shipment; tries++) {
        guint before = shipment->next;
        AUTO(verdict) verdict = sender_try(progress->sender, shipment);
        progress->sent += verdict->outcome == OUTCOME_SENT;
        progress->refused += verdict->outcome == OUTCOME_REFUSED;
        if (verdict->outcome == OUTCOME_REFUSED)
            log_warning("%s refused %s: %s", shown, shipment->name, verdict->reason);
        if (verdict->outcome != OUTCOME_RETRY)
            return true;
        tries = shipment->next > before ? 1 : tries;
        if (tries == TRIES_MAX)
            return fail(error, "cannot upload %s to %s, after %u sent: %s", shipment->name, shown,
                        progress->sent, verdict->reason);
        if (verdict->retry_after)
            log_info("%s asks to wait %s", shown, units_duration(verdict->retry_after).text);
        g_usleep((verdict->retry_after + http_backoff(tries)) / MICROSECOND);
    }
    return false;
}

static bool upload(struct upload_command_settings *settings, const struct invocation *invocation,
                   GError **error)
{
    guint count = g_strv_length(invocation->operands);
    if (!count || !strstr(invocation->operands[count - 1], "://"))
        return fail_usage(error, "say where to send: cprof upload [DATA] URL");
    g_autofree char *url = g_steal_pointer(&invocation->operands[count - 1]);
    for (char **path = invocation->operands; *path; path++) {
        if (strstr(*path, "://"))
            return fail_usage(error, "give one URL, as the last word");
    }
    settings->upload.measure = settings->reading.terms.measure;
    AUTO(sender) sender = sender_new(url, &settings->upload, error);
    AUTO(finishing)
    finishing = sender ? finishing_new(&settings->finishing, invocation->caller, error) : NULL;
    /* As in export.c: JSON would show the frees that the filters keep for what is live. */
    if (sender && export_format_is_json(sender->format))
        settings->reading.terms.measure = MEASURE_CPU;
    AUTO(selection)
    selection = finishing ? reading_select(&settings->reading, invocation, error) : NULL;
    struct progress progress = {sender, finishing};
    if (!selection || !selection_each(selection, send_window, &progress, error))
        return false;
    log_info("uploaded %u window%s to %s", progress.sent, progress.sent == 1 ? "" : "s",
             sender->address->shown);
    return !progress.refused || fail(error, "the server refused %u", progress.refused);
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    return upload(settings, invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command upload_command = {
    .name = "upload",
    .usage = "[DATA] URL [options]",
    .summary = "Send stored windows to a server",
    .details = "URL is as for --upload.\n" READING_DETAILS,
    .settings_size = sizeof(struct upload_command_settings),
    .groups = {{&options},
               {&naming_options, FIELD(finishing)},
               {&finishing_options, FIELD(finishing)},
               READING_GROUPS,
               {&upload_options, FIELD(upload)}},
    .run = run,
};

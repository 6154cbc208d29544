#include "upload/sender.h"

#include "export/format.h"
#include "store/store.h"
#include "upload/access.h"
#include "upload/aws.h"
#include "upload/label_values.h"

static bool set_up(struct sender *sender, GError **error)
{
    const struct address *address = sender->address;
    sender->format = address->settings.format ? export_format_find(address->settings.format, error)
                                              : export_format_default();
    return sender->format && access_check(sender, error) &&
           (!address->protocol->check || address->protocol->check(sender, error)) &&
           (sender->client = http_client_new(error));
}

struct sender *sender_new(const char *url, const struct upload_config *config, GError **error)
{
    AUTO(sender) sender = g_new0(struct sender, 1);
    sender->config = config;
    sender->label_values = label_values_new();
    sender->address = address_parse(url, &config->settings, error);
    if (!sender->address)
        return NULL;
    if (set_up(sender, error))
        return g_steal_pointer(&sender);
    g_prefix_error(error, "%s: ", sender->address->shown);
    return NULL;
}

void sender_free(struct sender *sender)
{
    g_clear_pointer(&sender->aws, aws_free);
    g_clear_pointer(&sender->client, http_client_free);
    g_clear_pointer(&sender->address, address_free);
    label_values_free(sender->label_values);
    g_free(sender);
}

static void clear_parcel(void *parcel)
{
    g_bytes_unref(((struct parcel *)parcel)->body);
    g_free(((struct parcel *)parcel)->url);
}

struct shipment *sender_pack(struct sender *sender, struct profile *window, GError **error)
{
    AUTO(shipment) shipment = g_new0(struct shipment, 1);
    shipment->name = store_window_name(window);
    shipment->parcels = g_array_new(FALSE, FALSE, sizeof(struct parcel));
    g_array_set_clear_func(shipment->parcels, clear_parcel);
    bool packed = sender->address->protocol->pack(sender, window, shipment, error);
    return packed ? g_steal_pointer(&shipment) : NULL;
}

GBytes *sender_export(const struct sender *sender, const struct profile *window, GError **error)
{
    return export_to_memory(sender->format, window,
                            &(struct export_options){sender->config->measure}, error);
}

void shipment_add(struct shipment *shipment, struct parcel parcel)
{
    g_array_append_val(shipment->parcels, parcel);
}

void shipment_free(struct shipment *shipment)
{
    g_array_unref(shipment->parcels);
    g_free(shipment->name);
    g_free(shipment->refusal);
    g_free(shipment);
}

void verdict_set_reason(struct verdict *verdict, const char *reason)
{
    g_free(verdict->reason);
    verdict->reason = g_strdup(reason);
}

void verdict_free(struct verdict *verdict)
{
    g_free(verdict->reason);
    g_free(verdict);
}

static enum outcome usual_outcome(long status)
{
    if (status / 100 == 2)
        return OUTCOME_SENT;
    bool may_pass = status == 408 || status == 429 || (status >= 500 && status != 501);
    return may_pass ? OUTCOME_RETRY : OUTCOME_REFUSED;
}

static struct http_answer *call(struct sender *sender, const struct shipment *shipment,
                                struct attempt *attempt, GError **error)
{
    const struct parcel *parcel = &g_array_index(shipment->parcels, struct parcel, shipment->next);
    attempt->call.url = parcel->url ?: sender->address->url;
    attempt->call.body = parcel->body;
    attempt_add_header(attempt, "Content-Type", parcel->content_type);
    if (parcel->is_gzipped)
        attempt_add_header(attempt, "Content-Encoding", "gzip");
    g_autofree char *key = shipment->next ? g_strdup_printf("%s-%u", shipment->name, shipment->next)
                                          : g_strdup(shipment->name);
    attempt_add_header(attempt, "Idempotency-Key", key);
    bool is_ready =
        access_add_headers(sender, attempt, error) &&
        (sender->address->protocol->authorize ?: access_authorize)(sender, attempt, error);
    return is_ready ? http_client_call(sender->client, &attempt->call, error) : NULL;
}

static void try_parcel(struct sender *sender, const struct shipment *shipment,
                       struct verdict *verdict)
{
    g_autoptr(GError) error = NULL;
    AUTO(attempt) attempt = attempt_new(sender);
    AUTO(http_answer) answer = call(sender, shipment, attempt, &error);
    verdict->status = answer ? answer->status : 0;
    verdict->retry_after = answer ? answer->retry_after : 0;
    verdict->outcome = answer ? usual_outcome(answer->status) : OUTCOME_RETRY;
    verdict_set_reason(verdict, answer ? answer->body->str : error->message);
    if (answer && sender->address->protocol->judge)
        sender->address->protocol->judge(sender, answer, verdict);
    g_autofree char *said = attempt_redact(attempt, verdict->reason);
    g_autofree char *status =
        g_strdup_printf("HTTP %ld%s%s", verdict->status, *said ? ": " : "", said);
    verdict_set_reason(verdict, answer ? status : said);
    if (verdict->outcome == OUTCOME_SENT)
        verdict->bytes_sent += g_bytes_get_size(attempt->call.body);
}

struct verdict *sender_try(struct sender *sender, struct shipment *shipment)
{
    struct verdict *verdict = g_new0(struct verdict, 1);
    for (; shipment->next < shipment->parcels->len; shipment->next++) {
        try_parcel(sender, shipment, verdict);
        if (verdict->outcome == OUTCOME_RETRY)
            return verdict;
        if (verdict->outcome == OUTCOME_REFUSED && !shipment->refusal) {
            shipment->refusal = g_steal_pointer(&verdict->reason);
            shipment->refusal_status = verdict->status;
        }
    }
    verdict->outcome = shipment->refusal ? OUTCOME_REFUSED : OUTCOME_SENT;
    verdict->status = shipment->refusal_status;
    verdict_set_reason(verdict, shipment->refusal);
    return verdict;
}

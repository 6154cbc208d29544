/* otlp+http(s)://: OpenTelemetry's profiles signal, as binary messages over HTTP. */
#include "export/otlp.pb-c.h"
#include "upload/protocol.h"
#include "upload/series.h"

static void add_piece(void *shipment, const struct sample_set *set, const GByteArray *request)
{
    shipment_add(shipment, (struct parcel){gzip_whole(request), "application/x-protobuf",
                                           .is_gzipped = true});
}

static bool pack(struct sender *sender, struct profile *window, struct shipment *shipment,
                 GError **error)
{
    AUTO(series) series = series_new(sender, window, SERIES_OTLP);
    series_split_otlp(series, add_piece, shipment);
    return true;
}

static void judge_success(const GString *body, struct verdict *verdict)
{
    Otlp__Response *response = otlp__response__unpack(NULL, body->len, (uint8_t *)body->str);
    if (response && response->partial_success && response->partial_success->rejected_profiles) {
        verdict->outcome = OUTCOME_REFUSED;
        verdict_set_reason(verdict, response->partial_success->error_message);
    }
    otlp__response__free_unpacked(response, NULL);
}

static void judge(struct sender *sender, const struct http_answer *answer, struct verdict *verdict)
{
    if (verdict->outcome == OUTCOME_SENT) {
        judge_success(answer->body, verdict);
        return;
    }
    bool may_pass = answer->status == 429 || (answer->status >= 502 && answer->status <= 504);
    verdict->outcome = may_pass ? OUTCOME_RETRY : OUTCOME_REFUSED;
    Otlp__Status *status =
        otlp__status__unpack(NULL, answer->body->len, (uint8_t *)answer->body->str);
    if (status && *status->message)
        verdict_set_reason(verdict, status->message);
    otlp__status__free_unpacked(status, NULL);
}

const struct protocol otlp_protocol = {
    .prefix = "otlp+",
    .usage = "otlp+http(s)://HOST",
    .route = "/v1development/profiles",
    .pack = pack,
    .judge = judge,
};

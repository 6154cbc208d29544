/* http(s)://: each window is one POST of a profile. */
#include "export/format.h"
#include "upload/protocol.h"

static bool pack(struct sender *sender, struct profile *window, struct shipment *shipment,
                 GError **error)
{
    const struct export_format *format = sender->format;
    GBytes *body = sender_export(sender, window, error);
    /* To pprof, which has no media type, gzip is part of the format. */
    if (body)
        shipment_add(shipment,
                     (struct parcel){body, format->media_type ?: "application/octet-stream",
                                     format->gzip && format->media_type});
    return body;
}

const struct protocol plain_protocol = {.prefix = "", .usage = "http(s)://HOST/PATH", .pack = pack};

/* What differs between kinds of server. Each is one file, and one word in address.c. */
#pragma once

#include "upload/sender.h"

/* One request of those that carry a window. */
struct parcel {
    GBytes *body;
    const char *content_type;
    bool is_gzipped; /* as a content encoding */
    char *url;       /* NULL for the address's own */
};

/* One try of a parcel. */
struct attempt {
    struct http_call call;
    GPtrArray *secrets; /* owns the credentials in `call`, and keeps them out of messages */
};

struct protocol {
    const char *prefix; /* of the URL's scheme, before http or https; or else */
    const char *scheme;
    const char *usage; /* its URL, for messages */
    const char *route; /* or NULL */
    /* Refuses what cannot work. May be NULL. */
    bool (*check)(struct sender *sender, GError **error);
    /* Adds a window's parcels to the shipment. It may add to the window's tables. */
    bool (*pack)(struct sender *sender, struct profile *window, struct shipment *shipment,
                 GError **error);
    /* NULL: a token or password from the settings. */
    bool (*authorize)(struct sender *sender, struct attempt *attempt, GError **error);
    /* Amends the usual verdict on an answer, or its reason. May be NULL. */
    void (*judge)(struct sender *sender, const struct http_answer *answer, struct verdict *verdict);
};

/* The window as a file in the sender's format. */
GBytes *sender_export(const struct sender *sender, const struct profile *window, GError **error);
/* Takes over the parcel's body and URL. */
void shipment_add(struct shipment *shipment, struct parcel parcel);
void verdict_set_reason(struct verdict *verdict, const char *reason);

/* Sending windows to one destination, a try at a time. */
#pragma once

#include "export/export.h"
#include "upload/address.h"

struct sender {
    const struct upload_config *config;
    struct address *address;
    const struct export_format *format;
    struct http_client *client;
    struct label_values *label_values;
    struct aws *aws;
};

/* A window, packed for one destination. */
struct shipment {
    char *name;
    GArray *parcels; /* of struct parcel */
    guint next;      /* the server has answered for good to those before it */
    char *refusal;   /* the reason for the first that it refused */
    long refusal_status;
};

enum outcome {
    OUTCOME_SENT,
    OUTCOME_REFUSED, /* for good */
    OUTCOME_RETRY,
};

struct verdict {
    enum outcome outcome;
    long status; /* 0 when no answer came */
    int64_t retry_after;
    char *reason; /* fit to show; NULL for what was sent */
    size_t bytes_sent;
};

struct sender *sender_new(const char *url, const struct upload_config *config, GError **error);
void sender_free(struct sender *sender);
DEFINE_AUTO(sender)

/* It may add to the window's tables. */
struct shipment *sender_pack(struct sender *sender, struct profile *window, GError **error);
void shipment_free(struct shipment *shipment);
DEFINE_AUTO(shipment)

/* Sends what is left of the shipment, up to the first parcel that must be tried again. */
struct verdict *sender_try(struct sender *sender, struct shipment *shipment);
void verdict_free(struct verdict *verdict);
DEFINE_AUTO(verdict)

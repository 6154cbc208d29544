/* One --upload URL, taken apart. */
#pragma once

#include "upload/config.h"

struct address {
    const struct protocol *protocol;
    GUri *uri;   /* its parts still percent-encoded */
    char *url;   /* where requests go, for a protocol that has one place for all */
    char *shown; /* the scheme and the host, which hold no secret */
    char *id;    /* stays the same when only credentials change */
    struct upload_settings settings;
    GHashTable *fragment; /* owns the settings that the URL overrides */
};

struct address *address_parse(const char *text, const struct upload_settings *common,
                              GError **error);
void address_free(struct address *address);
DEFINE_AUTO(address)

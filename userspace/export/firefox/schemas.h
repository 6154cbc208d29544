/* Marker types as the viewer's schemas, and payloads that fit them. */
#pragma once

#include "export/firefox/document.h"

/* cprof's own type, with the one field "text". */
#define NOTE_SCHEMA "cprof"

struct schema_field {
    char *key;
    uint32_t label; /* text */
    enum field_format format;
};

struct marker_schema {
    char *name;
    struct schema_field *fields;
    uint32_t field_count;
};

/* One for each marker type, row 0 included. */
GArray *schemas_new(const struct profile *profile);
void schemas_write(const struct document *document);

/* Enters the texts and flow ids that a marker refers to. */
void schemas_prepare_payload(struct document *document, const struct marker *marker);
void schemas_write_payload(struct document *document, const struct marker *marker);

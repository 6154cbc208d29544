/* What a probe said, whether in cprof.h's MessagePack or in the arguments of --marker. */
#pragma once

#include <msgpack.h>

#include "capture/record.h"
#include "probe/spec.h"
#include "unwind/markers.h"

/* Room for those of a start, those of its end, and what cprof adds. */
#define MESSAGE_FIELDS_MAX (3 * CPROF_FIELDS_MAX)

struct probe_message {
    enum cprof_record_kind kind;
    uint64_t id;
    const char *name;
    const char *category; /* or NULL, as is the next */
    const char *subcategory;
    uint32_t places;
    bool has_backtrace;
    uint64_t cause; /* or 0, as is the next */
    uint32_t other_tid;
    size_t field_count;
    struct marker_field fields[MESSAGE_FIELDS_MAX];
    char texts[PROBE_BYTES_MAX]; /* what the pointers above may lead to */
};

static inline const struct probe_payload *record_probe(const struct record *record)
{
    return record_payload(record);
}

/* Reads the record at `*offset` and steps past it. False if it is damaged. */
bool message_unpack(struct probe_message *message, const struct probe_payload *payload,
                    size_t *offset, msgpack_zone *zone);
/* As an instant. Its text stays in the payload and in the spec. */
void message_from_arguments(struct probe_message *message, const struct probe_payload *payload,
                            const struct spec *spec);

/* Adds nothing to a message that is full. */
void message_add_field(struct probe_message *message, struct marker_field field);
/* Differs between messages that would be different types of marker. */
uint64_t message_type_hash(const struct probe_message *message);

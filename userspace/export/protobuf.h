/*
 * Protocol buffers without a tree of messages in memory. Messages that follow one another read as
 * one, with their repeated fields joined, so a long list is packed an item at a time.
 */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

static inline void protobuf_append(GByteArray *out, const ProtobufCMessage *message)
{
    guint before = out->len;
    g_byte_array_set_size(out, before + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, out->data + before);
}

/* Appends a message, made by its `INIT`, that holds only this item of the repeated `field`. */
#define PROTOBUF_APPEND_ITEM(out, Type, INIT, field, item)                                         \
    do {                                                                                           \
        Type holder = INIT;                                                                        \
        __typeof__(*holder.field) only = (item);                                                   \
        holder.field = &only;                                                                      \
        holder.n_##field = 1;                                                                      \
        protobuf_append(out, &holder.base);                                                        \
    } while (0)

static inline ProtobufCBinaryData protobuf_bytes(const GByteArray *bytes)
{
    return (ProtobufCBinaryData){bytes->len, bytes->data};
}

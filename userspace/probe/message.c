#include "probe/message.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static const enum field_format formats[] = {
    [CPROF_FIELD_STRING] = FIELD_STRING,   [CPROF_FIELD_URL] = FIELD_URL,
    [CPROF_FIELD_PATH] = FIELD_PATH,       [CPROF_FIELD_NAME] = FIELD_NAME,
    [CPROF_FIELD_INTEGER] = FIELD_INTEGER, [CPROF_FIELD_REAL] = FIELD_REAL,
    [CPROF_FIELD_BYTES] = FIELD_BYTES,     [CPROF_FIELD_DURATION] = FIELD_DURATION,
    [CPROF_FIELD_FLOW] = FIELD_FLOW,       [CPROF_FIELD_FLOW_END] = FIELD_FLOW_END,
};

static void clear(struct probe_message *message)
{
    memset(message, 0, offsetof(struct probe_message, fields));
}

void message_add_field(struct probe_message *message, struct marker_field field)
{
    if (message->field_count < MESSAGE_FIELDS_MAX)
        message->fields[message->field_count++] = field;
}

/* Every text has at least a byte in front of it in the payload, so all fit with their zeros. */
static bool take_text(const msgpack_object *object, char **space, const char **text)
{
    if (object->type != MSGPACK_OBJECT_STR && object->type != MSGPACK_OBJECT_BIN)
        return false;
    *text = *space;
    *space = mempcpy(*space, object->via.str.ptr ?: "", object->via.str.size);
    *(*space)++ = '\0';
    return true;
}

static bool take_integer(const msgpack_object *object, uint64_t *bits)
{
    *bits = object->via.u64;
    return object->type == MSGPACK_OBJECT_POSITIVE_INTEGER ||
           object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
}

static bool take_real(const msgpack_object *object, uint64_t *bits)
{
    bool is_whole = take_integer(object, bits);
    if (is_whole)
        memcpy(bits, &(double){(double)(int64_t)*bits}, sizeof *bits);
    return is_whole || object->type == MSGPACK_OBJECT_FLOAT32 ||
           object->type == MSGPACK_OBJECT_FLOAT64;
}

static bool take_field(struct probe_message *message, const msgpack_object *items, char **space)
{
    uint64_t type = 0;
    uint64_t bits = 0;
    struct marker_field field = {0};
    if (!take_integer(&items[0], &type) || !take_text(&items[1], space, &field.key))
        return false;
    /* A later header may know more types. */
    if (type < CPROF_FIELD_STRING || type > CPROF_FIELD_TIMELINE)
        return true;
    if (type <= CPROF_FIELD_CATEGORY ? !take_text(&items[2], space, &field.text)
        : type == CPROF_FIELD_REAL   ? !take_real(&items[2], &bits)
                                     : !take_integer(&items[2], &bits))
        return false;
    switch (type) {
    case CPROF_FIELD_CATEGORY:
        message->category = field.key;
        message->subcategory = field.text;
        break;
    case CPROF_FIELD_BACKTRACE:
        message->has_backtrace = true;
        break;
    case CPROF_FIELD_CAUSE:
        message->cause = bits;
        break;
    case CPROF_FIELD_THREAD:
        message->other_tid = bits;
        break;
    case CPROF_FIELD_TIMELINE:
        message->places = MARKER_IN_OVERVIEW;
        break;
    default:
        field.format = formats[type];
        field.number = (int64_t)bits;
        message_add_field(message, field);
    }
    return true;
}

static bool take_record(struct probe_message *message, const msgpack_object *object)
{
    const msgpack_object *items = object->via.array.ptr;
    size_t count = object->type == MSGPACK_OBJECT_ARRAY ? object->via.array.size : 0;
    char *space = message->texts;
    uint64_t kind = 0;
    if (!count || count % 3 || count > 3 + 3 * CPROF_FIELDS_MAX ||
        !take_integer(&items[0], &kind) || kind < CPROF_RECORD_INSTANT ||
        kind > CPROF_RECORD_SAVE || !take_text(&items[1], &space, &message->name) ||
        !take_integer(&items[2], &message->id))
        return false;
    message->kind = kind;
    for (size_t i = 3; i < count; i += 3) {
        if (!take_field(message, &items[i], &space))
            return false;
    }
    return true;
}

bool message_unpack(struct probe_message *message, const struct probe_payload *payload,
                    size_t *offset, msgpack_zone *zone)
{
    clear(message);
    msgpack_object object;
    bool is_sound =
        msgpack_unpack((const char *)payload->bytes, payload->size, offset, zone, &object) > 0 &&
        take_record(message, &object);
    msgpack_zone_clear(zone);
    return is_sound;
}

void message_from_arguments(struct probe_message *message, const struct probe_payload *payload,
                            const struct spec *spec)
{
    const struct spec_probe *probe = &spec->probes[role_side(payload->role)];
    clear(message);
    message->kind = CPROF_RECORD_INSTANT;
    message->name = spec->name;
    message->has_backtrace = probe->wants_backtrace;
    const int64_t *values = (const void *)payload->bytes;
    const char *text = (const char *)(values + OPERANDS_MAX);
    for (unsigned i = 0; i < probe->argument_count; i++) {
        struct marker_field field = {probe->arguments[i].key, probe->arguments[i].format};
        if (field.format <= FIELD_NAME) {
            field.text = text;
            text += strlen(text) + 1;
        } else {
            field.number = values[i];
        }
        message_add_field(message, field);
    }
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed;
}

uint64_t message_type_hash(const struct probe_message *message)
{
    uint64_t hash = hash_text(message->name, message->places);
    hash = hash_text(message->subcategory, hash_text(message->category, hash));
    for (size_t i = 0; i < message->field_count; i++)
        hash = hash_text(message->fields[i].key, hash + message->fields[i].format);
    return hash;
}

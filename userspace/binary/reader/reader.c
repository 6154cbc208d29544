/* The caller's side of an exchange, and what it does about files that crash or hang the parser. */
#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/handle.h"
#include "binary/reader/child.h"
#include "binary/reader/request.h"

/* A busy host or a huge file is no hang, so a child that keeps working gets this many timeouts. */
#define TIMEOUTS_WHILE_WORKING 20
#define LOOKS_PER_TIMEOUT 5
/* A file that timed out is left alone this many times as long as it took, and longer each time. */
#define FIRST_PAUSE 30
#define PAUSE_GROWTH 4
#define MAX_PAUSED_FILES 4096

struct pause {
    int64_t length;
    int64_t end;
};

struct binary_reader {
    int64_t timeout;
    bool lines;
    char **debug_dirs;
    struct child child;
    int64_t asked;        /* when the present exchange began */
    int64_t last_working; /* when the child was last seen at it */
    bool warned;
    GHashTable *pauses; /* by kind of request and identity of the file */
    int64_t peak_memory;
};

struct binary_reader *binary_reader_new(const struct binary_reader_options *options)
{
    struct binary_reader *reader = g_new0(struct binary_reader, 1);
    reader->timeout = options->timeout;
    reader->lines = options->lines;
    reader->debug_dirs = g_strdupv((char **)options->debug_dirs);
    reader->pauses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    child_init(&reader->child);
    return reader;
}

void binary_reader_free(struct binary_reader *reader)
{
    if (!reader)
        return;
    child_clear(&reader->child);
    g_hash_table_unref(reader->pauses);
    g_strfreev(reader->debug_dirs);
    g_free(reader);
}

bool reader_wants_lines(const struct binary_reader *reader)
{
    return reader->lines;
}

struct binary_reader_cost binary_reader_cost(struct binary_reader *reader)
{
    return (struct binary_reader_cost){child_cpu(&reader->child), reader->peak_memory,
                                       reader->child.parser};
}

static int64_t next_look(void *context)
{
    struct binary_reader *reader = context;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    if (child_is_working(&reader->child))
        reader->last_working = now;
    int64_t limit = MIN(reader->last_working + reader->timeout,
                        reader->asked + reader->timeout * TIMEOUTS_WHILE_WORKING);
    return MIN(now + reader->timeout / LOOKS_PER_TIMEOUT, limit);
}

static struct wire begin_exchange(struct binary_reader *reader)
{
    reader->asked = reader->last_working = clock_read(CLOCK_MONOTONIC);
    return (struct wire){
        .socket = reader->child.socket,
        .deadline = reader->asked + reader->timeout / LOOKS_PER_TIMEOUT,
        .extend = next_look,
        .context = reader,
    };
}

void binary_reader_forget(struct binary_reader *reader, struct binary *binary)
{
    struct wire wire = begin_exchange(reader);
    if (wire.socket >= 0 &&
        !wire_send(&wire, &MESSAGE(.kind = REQUEST_FORGET, .value = binary->id)))
        child_kill(&reader->child);
}

static char *pause_key(const struct binary *binary, enum request_kind kind)
{
    g_autofree char *identity = binary_identity(binary);
    return g_strdup_printf("%d %s", kind, identity);
}

static bool is_paused(struct binary_reader *reader, struct binary *binary, enum request_kind kind)
{
    if (g_hash_table_size(reader->pauses) == 0)
        return false;
    g_autofree char *key = pause_key(binary, kind);
    const struct pause *pause = g_hash_table_lookup(reader->pauses, key);
    return pause && clock_read(CLOCK_MONOTONIC) < pause->end;
}

static void pause_file(struct binary_reader *reader, struct binary *binary, enum request_kind kind)
{
    if (g_hash_table_size(reader->pauses) >= MAX_PAUSED_FILES)
        g_hash_table_remove_all(reader->pauses);
    char *key = pause_key(binary, kind);
    const struct pause *last = g_hash_table_lookup(reader->pauses, key);
    int64_t now = clock_read(CLOCK_MONOTONIC);
    struct pause pause = {
        .length =
            MIN(last ? last->length * PAUSE_GROWTH : (now - reader->asked) * FIRST_PAUSE, DAY),
    };
    pause.end = now + pause.length;
    g_hash_table_replace(reader->pauses, key, g_memdup2(&pause, sizeof pause));
}

static bool ensure_child(struct binary_reader *reader, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (reader->child.socket >= 0 || child_start(&reader->child, reader->debug_dirs, &cause))
        return true;
    if (!reader->warned)
        log_warning("%s; stacks will be cut and unnamed", cause->message);
    reader->warned = true;
    return fail(error, "%s", cause->message);
}

static enum ask_result take_reply(struct binary_reader *reader, const struct message *reply,
                                  GError **error)
{
    reader->peak_memory = MAX(reader->peak_memory, (int64_t)MIN(reply->value, G_MAXUINT32));
    if (reply->kind == REPLY_ANSWER)
        return ASK_ANSWERED;
    g_autofree char *problem = text_printable(reply->body);
    fail(error, "%.200s", problem);
    return ASK_FAILED;
}

enum ask_result reader_ask(struct binary_reader *reader, struct binary *binary,
                           enum request_kind kind, const void *question, size_t size,
                           struct message *reply, GError **error)
{
    struct request_trailer trailer = {.question_size = size, .is_vdso = binary->is_vdso};
    g_autoptr(GByteArray) body = g_byte_array_new();
    g_byte_array_append(body, question, size);
    g_byte_array_append(body, (guint8 *)binary->path, strlen(binary->path) + 1);
    g_byte_array_append(body, (guint8 *)&trailer, sizeof trailer);
    struct message request = {
        kind, binary->id, {binary->fd, binary->root_fd}, body->data, body->len};

    /* A parser can die through no fault of this file, so only a fresh one's death convicts it. */
    for (int deaths = 0; !(g_atomic_int_get(&binary->fatal_kinds) & 1u << kind);) {
        if (is_paused(reader, binary, kind)) {
            fail(error, "reading it takes too long");
            return ASK_LATER;
        }
        if (!ensure_child(reader, error))
            return ASK_LATER;
        struct wire wire = begin_exchange(reader);
        if (wire_send(&wire, &request) && wire_receive(&wire, reply))
            return take_reply(reader, reply, error);

        if (errno == ETIMEDOUT)
            pause_file(reader, binary, kind);
        else if (++deaths == 2)
            g_atomic_int_or(&binary->fatal_kinds, 1u << kind);
        message_clear(reply);
        child_kill(&reader->child);
    }
    fail(error, "it is damaged, or needs more memory than a reader may use");
    return ASK_FAILED;
}

/* The child's loop: one request about one file, then its reply. */
#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>

#include "binary/elf/elf_file.h"
#include "binary/reader/child.h"
#include "binary/reader/opener.h"
#include "binary/reader/request.h"
#include "binary/reader/sandbox.h"

#define MAX_KEPT_FILES 256
/* Kept files grow slowly, and a look at the memory costs more than most answers about them. */
#define ANSWERS_FOR_EACH_LOOK 32

#define TABLE_ROW(kind, function, keeps_file) [kind] = {function, keeps_file},
static const struct {
    request_answer *answer;
    bool keeps_file;
} kinds[] = {REQUEST_KINDS(TABLE_ROW)};

struct kept_file {
    uint64_t id;
    struct elf_file *file;
};

struct parser {
    struct wire wire;
    struct file_search search;
    int statm;
    unsigned answers;
    GArray *kept; /* the most recently used last */
};

static uint64_t private_memory(const struct parser *parser)
{
    char text[128] = "";
    if (pread(parser->statm, text, sizeof text - 1, 0) <= 0)
        return 0;
    char *next = text + strcspn(text, " ");
    uint64_t resident = strtoull(next, &next, 10);
    return (resident - strtoull(next, NULL, 10)) * getpagesize();
}

static struct elf_file *take_kept(struct parser *parser, uint64_t id)
{
    for (guint i = parser->kept->len; i-- > 0;) {
        struct kept_file kept = g_array_index(parser->kept, struct kept_file, i);
        if (kept.id == id) {
            g_array_remove_index(parser->kept, i);
            return kept.file;
        }
    }
    return NULL;
}

static void keep(struct parser *parser, uint64_t id, struct elf_file *file)
{
    if (parser->kept->len == MAX_KEPT_FILES)
        elf_file_free(take_kept(parser, g_array_index(parser->kept, struct kept_file, 0).id));
    g_array_append_vals(parser->kept, &(struct kept_file){id, file}, 1);
}

static bool send_problem(const struct parser *parser, const GError *error, uint64_t value)
{
    return wire_send(&parser->wire,
                     &MESSAGE(.kind = REPLY_PROBLEM, .value = value, .body = error->message,
                              .size = strlen(error->message)));
}

static bool answer(struct parser *parser, struct message *request)
{
    struct request_trailer trailer;
    memcpy(&trailer, (char *)request->body + request->size - sizeof trailer, sizeof trailer);
    parser->search.path = (char *)request->body + trailer.question_size;
    parser->search.root_fd = request->fds[1];

    g_autoptr(GError) error = NULL;
    bool keeps_file = kinds[request->kind].keeps_file;
    struct elf_file *file = keeps_file ? take_kept(parser, request->value) : NULL;
    if (!file && trailer.is_vdso)
        file = elf_file_open_vdso(&error);
    else if (!file && request->kind != REQUEST_JIT_LOG)
        file = elf_file_open(opener_reopen(parser->search.opener, request->fds[0]), &error);
    if (error)
        return send_problem(parser, error, 0);
    file = file ?: elf_file_new_empty();

    g_autoptr(GByteArray) body = g_byte_array_new();
    file->search = &parser->search;
    kinds[request->kind].answer(file, request->body, trailer.question_size, body);
    bool looks = !keeps_file || parser->answers++ % ANSWERS_FOR_EACH_LOOK == 0;
    uint64_t memory = looks ? private_memory(parser) : 0;
    if (keeps_file) {
        keep(parser, request->value, file);
    } else {
        elf_file_free(file);
        malloc_trim(0);
    }
    message_clear(request);
    return wire_send(&parser->wire, &MESSAGE(.kind = REPLY_ANSWER, .value = memory,
                                             .body = body->data, .size = body->len));
}

static bool serve_one(struct parser *parser)
{
    auto_message request = MESSAGE();
    if (!wire_receive(&parser->wire, &request))
        return false;
    if (request.kind != REQUEST_FORGET)
        return answer(parser, &request);
    elf_file_free(take_kept(parser, request.value));
    return true;
}

void binary_reader_serve_if_child(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], CHILD_ARGUMENT) != 0)
        return;
    prctl(PR_SET_NAME, "cprof-reader");
    struct parser parser = {
        .wire = {CHILD_SOCKET, true, WIRE_NO_DEADLINE},
        .search.debug_dirs = argv + 2,
        .kept = g_array_new(FALSE, FALSE, sizeof(struct kept_file)),
    };
    GError *error = NULL;
    pid_t opener = opener_start(&parser.search.opener);
    if (opener < 0)
        fail_errno(&error, "cannot start the reader's opener");
    parser.statm = open("/proc/self/statm", O_RDONLY);
    if (error || !sandbox_enter(&error)) {
        send_problem(&parser, error, opener);
        _exit(1);
    }
    wire_send(&parser.wire, &MESSAGE(.kind = REPLY_READY, .value = opener));
    while (serve_one(&parser))
        continue;
    _exit(0);
}

/*
 * The questions that a reader answers. A new one is a file with a function for each side, and a
 * row in REQUEST_KINDS. The caller's side uses reader_ask(), and trusts nothing in the answer.
 */
#pragma once

#include "binary/binary.h"
#include "binary/reader/wire.h"

/* Kind, the parser's function, and whether the file stays open for the next such question. */
#define REQUEST_KINDS(ROW)                                                                         \
    ROW(REQUEST_RULES, rules_answer, true)                                                         \
    ROW(REQUEST_NAMES, names_answer, false)                                                        \
    ROW(REQUEST_LINES, names_answer_with_lines, false)                                             \
    ROW(REQUEST_LINES_AT, names_answer_at_addresses, false)                                        \
    ROW(REQUEST_EXPORTS, exports_answer, false)                                                    \
    ROW(REQUEST_JIT_LOG, jit_log_answer, false)                                                    \
    ROW(REQUEST_PROBES, probes_answer, false)

struct elf_file;
typedef void request_answer(struct elf_file *file, const void *question, size_t size,
                            GByteArray *answer);

#define DECLARE_FUNCTION(kind, function, keeps_file) request_answer function;
REQUEST_KINDS(DECLARE_FUNCTION)

#define DECLARE_KIND(kind, function, keeps_file) kind,
enum request_kind {
    REQUEST_KINDS(DECLARE_KIND) REQUEST_FORGET, /* has no reply */
};

/*
 * A request's value is the binary's id, and its descriptors are the file and its root. Its body
 * is the question, the path with its zero byte, and this.
 */
struct request_trailer {
    uint32_t question_size;
    uint32_t is_vdso;
};

/* A reply's value is the parser's private memory or 0; that of the first, the opener's pid. */
enum reply_kind {
    REPLY_READY,
    REPLY_ANSWER,
    REPLY_PROBLEM, /* the body is one line of text */
};

enum ask_result {
    ASK_ANSWERED,
    ASK_FAILED,
    ASK_LATER, /* failed for a reason that may pass */
};

/* On ASK_ANSWERED the answer is the body of `reply`, which the caller clears in every case. */
enum ask_result reader_ask(struct binary_reader *reader, struct binary *binary,
                           enum request_kind kind, const void *question, size_t size,
                           struct message *reply, GError **error);
bool reader_wants_lines(const struct binary_reader *reader);

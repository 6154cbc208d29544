/*
 * What an ELF file says about its addresses. Files from targets are untrusted and may sit on a
 * file system that hangs, so the caller's process never reads one: a reader does, in a child that
 * has no privileges and is killed when it takes too long. That costs only the one file its answers.
 *
 * Places in a file are given as file offsets, which need no parsing to work out from a mapping.
 */
#pragma once

#include <stdint.h>

#include "base/auto.h"
#include "base/error.h"
#include "bpf/rule.h"

/* A file. It holds its descriptors until the last reference goes. Safe to share among threads. */
struct binary;

/*
 * Takes over `fd` (O_PATH is enough) and `root_fd`, the root directory of the process that maps
 * the file (O_PATH, or -1). `path` is the file's name under that root. It touches neither.
 */
struct binary *binary_new(int fd, int root_fd, const char *path);
/* The vDSO that this kernel gives to native processes. */
struct binary *binary_new_vdso(void);
struct binary *binary_ref(struct binary *binary);
void binary_unref(struct binary *binary);

struct binary_reader_options {
    int64_t timeout;               /* nanoseconds that the child may stand still on one file */
    bool lines;                    /* give files, lines and inline frames */
    const char *const *debug_dirs; /* searched before the usual places; may be NULL */
};

/* Belongs to one thread at a time. Its child starts on first use, and again after a failure. */
struct binary_reader;

struct binary_reader *binary_reader_new(const struct binary_reader_options *options);
void binary_reader_free(struct binary_reader *reader);
DEFINE_AUTO(binary_reader)
/* Makes the child let go of a file, so that its file system can be unmounted. */
void binary_reader_forget(struct binary_reader *reader, struct binary *binary);

struct binary_reader_cost {
    int64_t cpu;         /* nanoseconds, of all its children so far */
    int64_t peak_memory; /* bytes that are not page cache */
    int parser;          /* the pid of the child that holds them, or 0 */
};

struct binary_reader_cost binary_reader_cost(struct binary_reader *reader);

/* The child's side. main() calls this first; it returns at once in any other process. */
void binary_reader_serve_if_child(int argc, char **argv);

enum offset_kind {
    OFFSET_ANY,
    OFFSET_INSTRUCTION, /* its first byte */
    OFFSET_IN_CALL,     /* a return address less one */
};

struct rule_query {
    struct binary *binary;
    uint32_t offset;
    enum offset_kind kind; /* code without tables can be read only from a known place */
    /* The answer. It holds for [start, end), which contains `offset`. */
    uint32_t start;
    uint32_t end;
    struct unwind_rule rule;
    bool provisional; /* RULE_NO_INFO for a reason that may pass, such as a timeout: ask again */
};

/* Answers every query, about any mix of files, with one exchange each. At worst with RULE_NO_INFO.
 */
void binary_find_rules(struct binary_reader *reader, struct rule_query *queries, size_t count);

struct source_frame {
    const char *function;   /* demangled; "file+0xSTART" for a function without a name */
    const char *file;       /* or NULL */
    uint32_t line;          /* being executed, or the call of the next frame; 0 if unknown */
    uint32_t function_line; /* where the function begins */
};

struct address_name {
    uint32_t address; /* from the file's base address */
    uint32_t symbol_address;
    uint32_t symbol_size;
    bool named;           /* false where the function is "file+0xSTART" */
    uint32_t frame_count; /* at least 1: the real function, then those inlined into it */
    const struct source_frame *frames;
};

struct binary_names {
    const char *build_id; /* lower-case hex, or NULL */
    const char *arch;     /* "x86_64", "x86", "arm64", or NULL */
    const char *problem;  /* why the file, or only its lines, could not be read, or NULL */
    const struct address_name *names; /* one for each offset asked, in that order */
};

/* Names every offset, at worst as "file+0xOFFSET". The result outlives reader and binary. */
struct binary_names *binary_find_names(struct binary_reader *reader, struct binary *binary,
                                       const uint32_t *offsets, size_t count);
/* The same by addresses from the file's base, which a debug file knows too. */
struct binary_names *binary_find_names_at(struct binary_reader *reader, struct binary *binary,
                                          const uint32_t *addresses, size_t count);
void binary_names_free(struct binary_names *names);
DEFINE_AUTO(binary_names)

/* The programs that time file and network calls, and which calls those are. */
#pragma once

#include "bpf/calls.h"
#include "capture/capture.h"

struct call_row {
    const char *name; /* NULL for a call that is ignored */
    enum call_kind kind;
    bool returns_bytes;
    const char *socket_name; /* if it has another on a socket */
};

extern const struct call_row call_rows[CALL_NUMBERS];

struct call_options {
    int64_t threshold;
    bool main_threads_files;
    bool all_files;
    bool sockets;
};

struct calls_bpf;

struct calls_bpf *call_programs_new(struct capture *capture, const struct call_options *options,
                                    GError **error);
void call_programs_free(struct calls_bpf *programs);

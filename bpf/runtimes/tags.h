/* Where Go and OpenTelemetry keep what becomes a sample's tags. */
#pragma once

#include "bpf/runtime.h"

struct go_layout {
    __s64 goroutine; /* from the thread pointer */
    __u32 thread_current;
    __u32 goroutine_labels; /* 0 in a program that sets none */
    __u32 has_map;          /* before Go 1.24, labels are a map and not a list */
};

enum go_part {
    GO_KEY,
    GO_VALUE,
};

struct otel_layout {
    __s64 offset; /* from the thread pointer or, with a module, in that module's block */
    __u64 module;
    __s32 modules;     /* from the thread pointer, the address of its table of blocks */
    __u32 module_size; /* of a row there */
};

struct otel_context {
    __u8 trace_id[16];
    __u8 span_id[8];
    __u8 is_valid;
};

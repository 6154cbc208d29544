/* Where HotSpot keeps its code. What is not an address or a size is a field's offset. */
#pragma once

#include "bpf/runtime.h"

#define HOTSPOT_HEAPS_MAX 4

struct hotspot_heap {
    __u64 start;
    __u64 size;
    __u64 segment_map;
};

struct hotspot_layout {
    struct hotspot_heap heaps[HOTSPOT_HEAPS_MAX];
    __u64 code_start; /* of all heaps together, as is the next */
    __u64 code_size;
    __u64 interpreter;
    __u32 segment_bits, block_header_size;
    __u32 blob_size, blob_header_size, blob_name, blob_frame_size, blob_frame_complete;
    __u32 blob_code, blob_code_is_offset;
    __u32 nmethod_size, nmethod_compile_id;
    __u32 method_constant;
    __u32 constant_size, constant_pool, constant_name, constant_code_size;
    __u32 pool_holder, class_name;
};

enum hotspot_note {
    HOTSPOT_INTERPRETED, /* words[0] is the Method */
    HOTSPOT_COMPILED,    /* words[] are the nmethod, and the offset in its code */
    HOTSPOT_STUB,        /* words[0] is the address of its name */
};

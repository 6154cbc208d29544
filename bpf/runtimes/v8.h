/* What the kernel side must know of V8, and how both sides tell its functions apart. */
#pragma once

#include "bpf/runtime.h"

/* Offsets are from an object's start or from a frame pointer, as V8's own metadata gives them. */
struct v8_layout {
    __s32 fp_context, fp_function, fp_bytecode, fp_bytecode_offset;
    __s32 map_type;
    __s32 first_function_type, last_function_type, first_context_type, last_context_type;
    __s32 bytecode_type;
    __s32 function_shared;
    __s32 shared_script, shared_flags;
    __s32 script_line_ends;
};

/* A pointer to an object is its address plus this. Small integers are in a word's upper half. */
#define V8_TAG 1

/* words[] are the SharedFunctionInfo, the address in the code, and the bytes that end there. */
enum v8_note {
    V8_COMPILED,
    V8_HAS_BYTECODE_OFFSET,
};

/* The metadata leaves out these two numbers, which follow fields that it has. */
#define V8_SHARED_NUMBER(layout) ((layout)->shared_flags + 4)
#define V8_SCRIPT_NUMBER(layout) ((layout)->script_line_ends + 8)

static inline __attribute__((always_inline)) __u64 v8_function_key(__u64 shared, __u32 number,
                                                                   __u64 script_number)
{
    return key_mix(key_mix(key_mix(0, shared), number), script_number);
}

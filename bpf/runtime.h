/* What the kernel side and user space agree on about language runtimes. */
#pragma once

#include <linux/types.h>

/* For code that both sides compile. The verifier checks a global function once, not at each call,
 * but it allows only eight calls inside each other.
 */
#ifdef __bpf__
#define RUNTIME_APART __attribute__((noinline))
#else
#define RUNTIME_APART static inline
#endif

/* In the order in which they get to name a frame. */
enum runtime_kind {
    RUNTIME_PYTHON,
    RUNTIME_V8,
    RUNTIME_HOTSPOT,
    RUNTIME_GO,
    RUNTIME_OTEL,
    RUNTIME_JIT_MAP,
    RUNTIME_KINDS,
};

/* ---- From user space: where a process keeps things ---- */

#define RUNTIME_LAYOUT_SIZE 256

struct runtime_key {
    __u64 image;
    __u64 pid;
};

struct runtime_setup {
    __u64 kinds; /* a bit for each layout that is filled in */
    __u64 layouts[RUNTIME_KINDS][RUNTIME_LAYOUT_SIZE / sizeof(__u64)];
};

static inline __attribute__((always_inline)) int runtime_is_there(const struct runtime_setup *setup,
                                                                  enum runtime_kind kind)
{
    return (setup->kinds >> kind & 1) != 0;
}

/*
 * The keys of the functions that the kernel side has met. It describes any other in the record,
 * while that is certain to be there, or at least wakes the agent. A key that drops out is new
 * again.
 */
#define KNOWN_SETS 2048
#define KNOWN_WAYS 4

struct known_functions {
    __u64 sets[KNOWN_SETS][KNOWN_WAYS];
};

static inline __attribute__((always_inline)) __u64 key_mix(__u64 key, __u64 word)
{
    key = (key ^ word) * 0x9e3779b97f4a7c15ULL;
    return key ^ key >> 29;
}

/* ---- In records ---- */

#define FRAME_NOTES_MAX 1024
#define ATTACHMENT_BYTES_MAX 8192
#define ATTACHED_BYTES_MAX (24 * 1024)

/* One frame of a runtime, as it was found. Only that runtime knows what the words mean. */
struct frame_note {
    __u64 sp;  /* an address in the native frame that runs it */
    __u64 key; /* differs for any other function that has had the same address */
    __u64 words[3];
    __u32 offset;  /* in the function's bytecode */
    __u16 runtime; /* enum runtime_kind */
    __u16 kind;
};

#define WORK_BYTES 512

struct remembered_hash {
    __u64 address;
    __u64 hash;
};

/* A runtime's room to work in while it looks at one stack. */
struct runtime_work {
    __u64 chain_fp; /* of the first frame that was left by its frame pointer, as is the next */
    __u64 chain_pc;
    __u64 leaf_sp; /* if that is the innermost frame, and not generated code; else 0 */
    __u64 has_chain;
    __u64 frame; /* these two are a loop's own */
    __u64 other;
    struct remembered_hash hashes[2];
    struct frame_note note;
    __u8 bytes[WORK_BYTES];
};

struct runtime_loop {
    struct scratch *scratch;
    const void *layout;
};

/* A field of what was read into `bytes`, for the caller to cut to its width. */
static inline __attribute__((always_inline)) __u64 work_word(const struct runtime_work *work,
                                                             __u64 offset)
{
    /* Not memcpy, which BPF would do byte by byte. */
    typedef __u64 __attribute__((may_alias)) any_word;
    return *(const any_word *)(work->bytes + offset % WORK_BYTES / 8 * 8) >> offset % 8 * 8;
}

/* As an attachment's runtime: a second stack that the walk may lead to. The key is its address. */
#define ATTACHED_STACK RUNTIME_KINDS
/* The same: the record is of a waiting thread, and has no notes. The key is its thread pointer. */
#define ATTACHED_ASLEEP (RUNTIME_KINDS + 1)

/* Bytes that a runtime copied from the target. They follow, padded to a multiple of 8. */
struct attachment {
    __u64 key;
    __u16 runtime;
    __u16 detail;
    __u32 size;
};

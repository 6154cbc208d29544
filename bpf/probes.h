/* What the kernel side and user space agree on about uprobes and labels. */
#pragma once

#include <linux/types.h>

/* Only the layouts are wanted: cprof has no probe of its own. */
#define CPROF_DISABLE
#include "cprof.h"

#define MODULES_MAX 16

/* Kept with a process's first thread. */
struct instrumented {
    __u64 image;                /* for any other image, it is as if empty */
    __u64 modules[MODULES_MAX]; /* the addresses of its struct cprof_module; 0 ends the list */
    __u64 second;               /* when the present second of its rate limit began */
    __u32 sent;                 /* in that second */
    __u8 has_lost;              /* a record, since the last that was sent */
    __u8 paused;
    __u8 knows_pause; /* `paused` has been read from all of `modules` */
    __u8 unused;
};

/* A record's labels are a row of these, each followed by the thread's entries. */
struct label_block {
    char process_name[CPROF_NAME_SIZE];
    struct cprof_thread thread;
};

#define OPERANDS_MAX 6
#define OPERAND_REGISTERS 64 /* a power of two above the words of any pt_regs */
#define OPERAND_NO_REGISTER (OPERAND_REGISTERS - 1)

/* base + index * scale + offset, or with `load` what is stored there. Registers go by pt_regs. */
struct operand {
    __s64 offset;
    __u8 base;
    __u8 index;
    __u8 scale;
    __u8 load;
    __u8 size;
    __u8 is_signed;
    __u8 is_text;
    __u8 unused;
};

/* The role of cprof.h's probe. Those of --marker and --label follow. */
#define ROLE_RECORDS 0

/* One place that a uprobe is attached to. The attachment's cookie is its key. */
struct probe_site {
    __s64 module_distance; /* from the probe to its semaphore */
    __u32 role;
    __u8 operand_count;
    __u8 has_text;
    __u8 wants_backtrace;
    __u8 is_function_entry;
    struct operand operands[OPERANDS_MAX];
};

#define PROBE_TEXT_SIZE 1024
#define PROBE_BYTES_MAX (OPERANDS_MAX * sizeof(__u64) + 2 * PROBE_TEXT_SIZE)

/*
 * Under ROLE_RECORDS the bytes are MessagePack. Otherwise they are OPERANDS_MAX values, and then
 * the texts, each with a zero byte.
 */
struct probe_payload {
    __u64 place; /* under ROLE_RECORDS, frames up to here are no part of the backtrace */
    __u32 role;
    __u16 size;
    __u16 follows_loss;
    __u8 bytes[];
};

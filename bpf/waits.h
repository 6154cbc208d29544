/* What the kernel side and user space agree on about threads that are not running. */
#pragma once

#include "bpf/cursor.h"
#include "bpf/probes.h"
#include "bpf/records.h"

#define WAIT_KERNEL_FRAMES_MAX 40

struct wait_span {
    __u64 start;
    __u64 weight; /* 0 if this part of the wait was not sampled */
};

struct wait_payload {
    struct wait_span blocked;
    struct wait_span runnable;
    __s32 call;      /* the system call's number, or negative */
    __u16 file_mode; /* of the call's first argument, taken as a descriptor */
    __u8 is_uninterruptible;
    __u8 is_in_io;
};

/* A thread that is waiting now. Its memory cannot be read from here, so user space does that. */
struct sleeper {
    struct record record;
    struct wait_payload wait;
    __u64 kernel_frames[WAIT_KERNEL_FRAMES_MAX];
    __u64 modules[MODULES_MAX];
    __u64 thread_pointer;
    struct cursor cursor;
};

enum schedule_kind {
    SCHEDULE_AWAKE,
    SCHEDULE_THROTTLED
};

/* It ends at the record's time. */
struct schedule_payload {
    __u64 start;
    __u32 kind; /* enum schedule_kind */
    __u32 cpu;
    __u32 waker_tid; /* 0 if it cannot be seen, or the CPU was idle */
    __u32 unused;
    char waker_name[COMM_SIZE];
};

/* What the kernel side and user space agree on: settings, shared maps and ring records. */
#pragma once

#include <linux/types.h>

#define COMM_SIZE 16
#define USER_FRAMES_MAX 1024
#define KERNEL_FRAMES_MAX 127
#define PID_LIMIT (4 * 1024 * 1024) /* the highest that kernel.pid_max can go */

/* ---- Settings: read-only once loaded, so the verifier removes the code that they turn off ---- */

enum target_kind {
    TARGET_ALL,
    TARGET_PIDS,
    TARGET_CGROUP,
};

enum unwind_mode {
    UNWIND_AUTO,
    UNWIND_FP,
    UNWIND_LEAF,
};

#define COMM_PATTERNS_MAX 32

/* A name matches if its bytes under `mask` equal `bytes`. */
struct comm_pattern {
    __u64 bytes[2];
    __u64 mask[2];
};

struct settings {
    __u64 cgroup_id;
    __u32 cgroup_hierarchy; /* 0 for cgroup v2 */
    __u32 is_nested;        /* cprof's PID namespace is not the host's */
    __u32 target;           /* enum target_kind */
    __u32 unwind;           /* enum unwind_mode */
    __u32 ring_size;
    __u32 included_comms; /* these come first in `comms`, then the excluded ones */
    __u32 excluded_comms;
    __u32 has_cgroup_v1;
    struct comm_pattern comms[COMM_PATTERNS_MAX];
};

/* Settings that are made or changed after loading. */
struct switches {
    __u64 pid_namespace; /* kernel address of cprof's own, if it is nested */
    __u32 pid_level;     /* and how deep */
    __u32 paused;
    __u32 kernel_stacks;
    __u32 runtime_processes; /* how many have a struct runtime_setup */
    __u32 labels;            /* whether any process may have some */
    __u32 marker_rate;       /* what one process may send in a second; 0 sets no limit */
};

/* ---- Counters, one set for each CPU ---- */

enum counter_index {
    COUNT_BPF_NANOSECONDS,
    COUNT_SAMPLES_TAKEN,
    COUNT_SAMPLES_LOST,
    COUNT_COPIES_SHORTENED,
    COUNT_MARKERS_LIMITED,
    COUNT_MARKERS_LOST,
    COUNT_MARKERS_UNREADABLE,
    COUNT_BACKTRACES_LOST,
    COUNT_WAITS_LOST,
    COUNT_ALLOCATIONS_LOST,
    COUNT_BLOCKS_UNFOLLOWED,
    COUNT_KINDS,
};

struct cpu_state {
    __u64 counts[COUNT_KINDS];
    __u64 last_wakeup;
};

/* ---- From address to file, for the code that samples of a process have met ---- */

#define CODE_RANGES_MAX 64
#define CODE_RANGE_UNUSED 0x7fffffffffffffffULL /* as start and end: above all user addresses */
#define FILE_NONE 0                             /* generated code */

struct code_range {
    __u64 start;
    __u64 end;
    __u32 offset; /* in the file, of `start` */
    __u32 file;
};

struct code_table {
    __u64 image; /* a table for another image is a miss */
    __u32 version;
    __u32 count;
    struct code_range ranges[CODE_RANGES_MAX]; /* sorted */
};

/* ---- A cgroup that was met for the first time ---- */

#define CGROUP_NAME_SIZE 256

struct cgroup_news {
    __u64 id;
    __u64 size;      /* of what `names` holds */
    char names[768]; /* its own, then its ancestors', each ending in a zero */
};

/* ---- Records ---- */

enum record_kind {
    RECORD_SAMPLE,
    RECORD_PROBE,      /* struct probe_payload */
    RECORD_WAIT,       /* struct wait_payload */
    RECORD_SCHEDULE,   /* struct schedule_payload */
    RECORD_CALL,       /* struct call_payload */
    RECORD_ALLOCATION, /* struct allocation_payload */
    RECORD_KINDS,
};

/* Starts every record. Ids are those of cprof's PID namespace, times are monotonic. */
struct record {
    __u64 time;
    __u32 kind; /* enum record_kind */
    __u32 pid;
    __u32 tid;
    __u32 payload_size; /* a multiple of 8; what the payload holds goes by `kind` */
    __u64 process_birth;
    __u64 thread_birth;
    /* Differs between any two programs that a pid has run. 0 without a user address space. */
    __u64 image;
    __u64 first_stack; /* where the main thread's stack began: /proc shows it too */
    __u64 cgroup;
    __u32 resident_pages;
    __u32 private_pages;
    __u32 sleeps;   /* how often the thread has blocked */
    __u32 switches; /* how often it has left a CPU for any reason */
    char process_name[COMM_SIZE];
    char thread_name[COMM_SIZE];

    __u16 kernel_frames;
    __u16 user_frames;
    __u16 end; /* enum walk_end */
    __u16 label_size;
    __u32 table_version; /* of the code table that the walk used */
    __u32 copy_size;
    __u16 frame_notes; /* these three are for language runtimes: see runtime.h */
    __u16 attached_size;
    __u32 meets_new_code;
    /*
     * Followed by the payload, the labels, the kernel addresses and the user frames, innermost
     * first, then frame notes and attachments. After a miss come a struct cursor at the last frame
     * and the stack from its red zone up.
     */
};

/* One living thread of a target. */
struct task_entry {
    struct record record; /* the header alone */
    __u32 own_tid;        /* in its own PID namespace */
    __u32 unused;
};

struct user_frame {
    __u64 address; /* in a caller, the return address less one */
    __u64 sp;
};

enum walk_end {
    WALK_NO_STACK, /* none was asked for */
    WALK_WHOLE,
    WALK_TOO_DEEP,
    WALK_LEAF_ONLY,
    WALK_UNREADABLE,
    WALK_LOST_TRACK,
    WALK_COPY_ENDED,
    WALK_CODE_REPLACED,
    WALK_MISSED_RULE, /* these two are finished in user space */
    WALK_MISSED_CODE,
    WALK_GOES_ON,
};

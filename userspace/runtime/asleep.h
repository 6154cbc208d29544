/* Notes of a thread that is waiting, whose memory the kernel side cannot read. */
#pragma once

#include "bpf/records.h"
#include "bpf/runtime.h"
#include "runtime/memory.h"

struct asleep {
    struct memory *memory;
    const struct live_process *process;
    uint64_t thread_pointer;
    GArray *notes;        /* added to, as the kernel side would */
    GByteArray *attached; /* the same; every function is described */
};

void asleep_read(const struct asleep *thread, const struct runtime_setup *setup,
                 const struct user_frame *frames, uint32_t frame_count);

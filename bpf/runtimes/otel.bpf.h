/* Attaches the record that the thread's otel_thread_ctx_v1 points to. */
#pragma once

#include "bpf/runtime.bpf.h"
#include "bpf/runtimes/tags.h"

__noinline int otel_read(struct scratch *scratch, const struct otel_layout *layout,
                         __u64 thread_pointer)
{
    if (!scratch || !layout)
        return 0;
    __u64 block = thread_pointer;
    if (layout->module) {
        __u64 table = target_pointer(thread_pointer + layout->modules);
        /* A thread that is older than the module may have a shorter table. */
        __u64 rows = target_pointer(
            layout->module_size > sizeof(__u64) ? table - layout->module_size : table);
        if (layout->module > rows)
            return 0;
        block = target_pointer(table + layout->module * layout->module_size);
    }
    __u64 context = target_pointer(block + layout->offset);
    return context && attach_bytes(scratch,
                                   &(struct attachment){.runtime = RUNTIME_OTEL,
                                                        .size = sizeof(struct otel_context)},
                                   context);
}

/* Attaches the running goroutine's pprof labels and, after a miss, the thread's other stack. */
#pragma once

#include "bpf/runtime.bpf.h"
#include "bpf/runtimes/tags.h"

#define GO_LABELS_MAX 16
#define GO_TEXT_MAX 256
#define GO_GOROUTINE_STACK_END 8
#define GO_GOROUTINE_THREAD 48
#define GO_GOROUTINE_SAVED_SP 56
#define GO_STRING_SIZE 16
/* A map's bucket is a byte of hash for each slot, the keys, the values, and a link. */
#define GO_BUCKET_SLOTS 8
#define GO_BUCKET_SIZE (GO_BUCKET_SLOTS * (1 + 2 * GO_STRING_SIZE) + 8)
#define GO_LEAST_HASH 5

__noinline int go_attach_string(struct scratch *scratch, __u64 address, enum go_part part)
{
    __u64 string[2];
    if (!target_read(address, string, sizeof string))
        return false;
    struct attachment attachment = {0, RUNTIME_GO, part,
                                    string[1] < GO_TEXT_MAX ? string[1] : GO_TEXT_MAX};
    return attach_bytes(scratch, &attachment, string[0]);
}

static long go_next_label(__u32 index, const struct runtime_loop *loop)
{
    const struct go_layout *layout = loop->layout;
    __u64 labels = loop->scratch->work.frame;
    __u64 key = labels + (__u64)index * 2 * GO_STRING_SIZE;
    __u64 value = key + GO_STRING_SIZE;
    if (layout->has_map) {
        __u64 bucket = labels + (__u64)index / GO_BUCKET_SLOTS * GO_BUCKET_SIZE;
        __u64 slot = index % GO_BUCKET_SLOTS;
        if ((__u8)target_pointer(bucket + slot) < GO_LEAST_HASH)
            return 0;
        key = bucket + GO_BUCKET_SLOTS + slot * GO_STRING_SIZE;
        value = key + GO_BUCKET_SLOTS * GO_STRING_SIZE;
    }
    return !go_attach_string(loop->scratch, key, GO_KEY) ||
           !go_attach_string(loop->scratch, value, GO_VALUE);
}

/* A thread runs on its goroutine's stack and on the system's, and each leads to the other. */
__noinline int go_attach_stack(struct scratch *scratch, __u64 goroutine)
{
    __u64 start = target_pointer(goroutine + GO_GOROUTINE_SAVED_SP) - 2 * sizeof(__u64);
    __u64 size = target_pointer(goroutine + GO_GOROUTINE_STACK_END) - start;
    struct attachment attachment = {start, ATTACHED_STACK, 0,
                                    size < ATTACHMENT_BYTES_MAX ? size : ATTACHMENT_BYTES_MAX};
    /* Where the system's stack ends is only Go's guess, so it may take a second try. */
    if (attach_bytes(scratch, &attachment, start))
        return true;
    attachment.size = PAGE_BYTES - start % PAGE_BYTES;
    return attach_bytes(scratch, &attachment, start);
}

__noinline int go_read(struct scratch *scratch, const struct go_layout *layout,
                       __u64 thread_pointer)
{
    if (!scratch || !layout)
        return 0;
    /* On the system's stack and in C, the thread's own goroutine stands in for the user's. */
    __u64 own = target_pointer(thread_pointer + layout->goroutine);
    __u64 thread = target_pointer(own + GO_GOROUTINE_THREAD);
    __u64 user = target_pointer(thread + layout->thread_current);
    if (user &&
        (scratch->record.end == WALK_MISSED_RULE || scratch->record.end == WALK_MISSED_CODE))
        go_attach_stack(scratch, own == user ? target_pointer(thread) : user);
    __u64 labels =
        user && layout->goroutine_labels ? target_pointer(user + layout->goroutine_labels) : 0;
    __u64 header[3];
    if (!labels ||
        !target_read(layout->has_map ? target_pointer(labels) : labels, header, sizeof header))
        return 0;
    bool has_one_bucket = !(__u8)(header[1] >> 8);
    __u64 count = !layout->has_map ? header[1] : has_one_bucket ? GO_BUCKET_SLOTS : GO_LABELS_MAX;
    scratch->work.frame = layout->has_map ? header[2] : header[0];
    bpf_loop(count < GO_LABELS_MAX ? count : GO_LABELS_MAX, go_next_label,
             &(struct runtime_loop){scratch, layout}, 0);
    return 0;
}

/*
 * The two places where language runtimes join a walk. A process gets there only once user space
 * has found a runtime in it; on a host without any, a sample tests one flag.
 */
#pragma once

#include "bpf/runtime.bpf.h"
#include "bpf/runtimes/go.bpf.h"
#include "bpf/runtimes/hotspot_step.h"
#include "bpf/runtimes/otel.bpf.h"
#include "bpf/runtimes/python_reader.h"
#include "bpf/runtimes/v8_reader.h"

STEP_INLINE bool heap_read(struct stack_memory *memory, __u64 address, void *buffer, __u32 size)
{
    return target_read(address, buffer, size);
}

static __always_inline const struct runtime_setup *runtimes_find(const struct record *record)
{
    const struct switches *now = only_value(&switches);
    if (!now || !now->runtime_processes || settings.unwind == UNWIND_LEAF)
        return NULL;
    return bpf_map_lookup_elem(&runtime_setups, &(struct runtime_key){record->image, record->pid});
}

/* Call at each frame of generated code. Returns whether a runtime has its own step from there. */
static __always_inline bool runtimes_meet_generated(struct scratch *scratch,
                                                    const struct runtime_setup *setup)
{
    if (!scratch->cursor.stepped)
        scratch->work.leaf_sp = 0;
    return setup && runtime_is_there(setup, RUNTIME_HOTSPOT);
}

/* `step` in struct runtime is its twin. */
static __always_inline int runtimes_step(struct scratch *scratch, const struct runtime_setup *setup)
{
    int end = hotspot_step(&scratch->cursor, &scratch->memory,
                           (const void *)setup->layouts[RUNTIME_HOTSPOT], &scratch->work);
    if (scratch->work.note.key && note_add(scratch))
        function_announce(&scratch->record, scratch->work.note.key);
    return end;
}

/* Call before each step. It keeps the place where the chain of frame pointers begins. */
static __always_inline void runtimes_watch(struct scratch *scratch)
{
    scratch->work.has_chain =
        scratch->cursor.stepped && (scratch->work.has_chain || scratch->cursor.on_frame_chain);
    if (scratch->work.has_chain)
        return;
    scratch->work.chain_fp = scratch->cursor.values[REGISTER_FP];
    scratch->work.leaf_sp = scratch->cursor.stepped ? 0 : scratch->cursor.values[REGISTER_SP];
    scratch->work.chain_pc = scratch->cursor.address;
}

/* Moves what was gathered to the end of the record. */
__noinline int runtimes_append(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct record *record = &scratch->record;
    __u64 at = scratch->size;
    __u64 notes = record->frame_notes * sizeof(struct frame_note);
    __u64 attached = record->attached_size;
    barrier_var(at);
    barrier_var(notes);
    barrier_var(attached);
    if (at > NOTES_AT || notes > ATTACHMENTS_AT - NOTES_AT ||
        attached > RECORD_BYTES_MAX - ATTACHMENTS_AT) {
        record->frame_notes = record->attached_size = 0;
        return 0;
    }
    bpf_probe_read_kernel(scratch->bytes + at, notes, scratch->bytes + NOTES_AT);
    bpf_probe_read_kernel(scratch->bytes + at + notes, attached, scratch->bytes + ATTACHMENTS_AT);
    scratch->size += notes + attached;
    return 0;
}

/* After the native frames, however their walk ended. The cursor must stay as it is. */
static __always_inline int runtimes_read(struct scratch *scratch, const struct runtime_setup *setup,
                                         __u64 thread_pointer)
{
    if (runtime_is_there(setup, RUNTIME_PYTHON))
        python_read(scratch, (const void *)setup->layouts[RUNTIME_PYTHON], thread_pointer);
    if (runtime_is_there(setup, RUNTIME_V8))
        v8_read(scratch, (const void *)setup->layouts[RUNTIME_V8]);
    if (runtime_is_there(setup, RUNTIME_GO))
        go_read(scratch, (const void *)setup->layouts[RUNTIME_GO], thread_pointer);
    if (runtime_is_there(setup, RUNTIME_OTEL))
        otel_read(scratch, (const void *)setup->layouts[RUNTIME_OTEL], thread_pointer);
    return runtimes_append(scratch);
}

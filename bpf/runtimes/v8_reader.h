/*
 * Notes the JavaScript function of each frame on the chain of frame pointers. A closure moves at
 * the next collection, so it must be read now, even where the native walk is left to user space.
 *
 * It is compiled for both sides, after bpf/runtime.bpf.h or in userspace/runtime/asleep.c.
 */
#pragma once

#include "bpf/runtimes/v8.h"

/* The slots below a frame pointer that are read, and the two above. */
#define V8_FRAME_BELOW 64
#define V8_FRAME_BYTES (V8_FRAME_BELOW + 16)

/* An object's type, or 0. In the midst of a collection, its map's place may say where it went. */
RUNTIME_APART int v8_type(const struct v8_layout *layout, __u64 *object)
{
    if (!layout || !object || (*object & 3) != V8_TAG)
        return 0;
    __u64 map = target_pointer(*object - V8_TAG);
    if (map && !(map & V8_TAG)) {
        *object = map + V8_TAG;
        map = target_pointer(map);
    }
    __u16 type = 0;
    target_read(map - V8_TAG + layout->map_type, &type, sizeof type);
    return type;
}

/* The frame's slots are in the work. */
RUNTIME_APART int v8_note_function(struct scratch *scratch, const struct v8_layout *layout,
                                   __u64 fp, __u64 pc)
{
    if (!scratch || !layout)
        return 0;
    struct runtime_work *work = &scratch->work;
    __u64 context = work_word(work, V8_FRAME_BELOW + layout->fp_context);
    __u64 function = work_word(work, V8_FRAME_BELOW + layout->fp_function);
    __u64 bytecode = work_word(work, V8_FRAME_BELOW + layout->fp_bytecode);
    __u64 offset = work_word(work, V8_FRAME_BELOW + layout->fp_bytecode_offset);
    int type = function & V8_TAG ? v8_type(layout, &context) : 0;
    if (type < layout->first_context_type || type > layout->last_context_type)
        return 0;
    type = v8_type(layout, &function);
    if (type < layout->first_function_type || type > layout->last_function_type)
        return 0;
    __u64 shared = target_pointer(function - V8_TAG + layout->function_shared);
    if (!work_read(work, shared - V8_TAG, V8_SHARED_NUMBER(layout) + sizeof(__u32)))
        return 0;
    __u64 script = work_word(work, layout->shared_script);
    work->note = (struct frame_note){
        .sp = fp,
        .key = v8_function_key(shared, work_word(work, V8_SHARED_NUMBER(layout)),
                               target_pointer(script - V8_TAG + V8_SCRIPT_NUMBER(layout))),
        .words = {shared, pc, target_pointer(pc + 1 - sizeof(__u64))},
        .offset = offset >> 32,
        .runtime = RUNTIME_V8,
        .kind = !(__u32)offset && v8_type(layout, &bytecode) == layout->bytecode_type,
    };
    function_announce(&scratch->record, work->note.key);
    return note_add(scratch);
}

static long v8_next_frame(__u32 index, const struct runtime_loop *loop)
{
    struct runtime_work *work = &loop->scratch->work;
    __u64 fp = work->frame;
    __u64 pc = work->other;
    if (!work_read(work, fp - V8_FRAME_BELOW, V8_FRAME_BYTES))
        return 1;
    work->frame = work_word(work, V8_FRAME_BELOW);
    work->other = (work_word(work, V8_FRAME_BELOW + 8) << 16 >> 16) - 1;
    v8_note_function(loop->scratch, loop->layout, fp, pc);
    return work->frame <= fp;
}

RUNTIME_APART int v8_read(struct scratch *scratch, const struct v8_layout *layout)
{
    if (!scratch || !layout)
        return 0;
    scratch->work.frame = scratch->work.chain_fp;
    /* If a routine without a frame was interrupted, its return address is the function's place. */
    __u64 sp = scratch->work.leaf_sp;
    scratch->work.other = sp ? target_pointer(sp) - 1 : scratch->work.chain_pc;
    bpf_loop(USER_FRAMES_MAX, v8_next_frame, (&(struct runtime_loop){scratch, layout}), 0);
    return 0;
}

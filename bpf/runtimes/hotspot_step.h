/*
 * The step from a frame of HotSpot's code on x86-64, compiled for both the kernel and user space.
 * The including file defines heap_read.
 *
 * A compiled method's frame size is read from its own header, which the code heap's segment map
 * leads to. So there is no table to learn, and none to go stale when code is freed.
 */
#pragma once

#include "bpf/runtimes/hotspot.h"
#include "bpf/step.h"

#define SEGMENT_FREE 0xff
#define SEGMENT_HOPS_MAX 48
/* A stub without a frame may have pushed this many registers. */
#define STUB_PUSHES_MAX 8
#define ARGUMENT_BYTES_MAX 4096
#define REGISTER_RETURN 0
#define REGISTER_CALLER_SP 13
#define REGISTER_BYTECODE 13

/* The slots of an interpreter's frame, from its frame pointer. */
#define SLOT_CALLER_SP (-8)
#define SLOT_METHOD (-24)
#define SLOT_BYTECODE (-64)

STEP_INLINE bool heap_read(struct stack_memory *memory, __u64 address, void *buffer, __u32 size);

STEP_INLINE __u64 heap_word(struct stack_memory *memory, __u64 address)
{
    __u64 word = 0;
    return heap_read(memory, address, &word, sizeof word) ? word : 0;
}

STEP_INLINE bool heap_read_work(struct stack_memory *memory, __u64 address,
                                struct runtime_work *work, __u64 size)
{
    __asm__("" : "+r"(size)); /* or the verifier may not see the bound */
    return size <= WORK_BYTES && heap_read(memory, address, work->bytes, size);
}

/* Leaves the address of the blob that holds `pc` in the work's `frame`, and its header in `bytes`.
 */
RUNTIME_APART int hotspot_find_blob(struct stack_memory *memory,
                                    const struct hotspot_layout *layout, struct runtime_work *work,
                                    __u64 pc)
{
    if (!memory || !layout || !work)
        return false;
    struct hotspot_heap heap = {0};
    for (int i = 0; i < HOTSPOT_HEAPS_MAX; i++) {
        if (pc - layout->heaps[i].start < layout->heaps[i].size)
            heap = layout->heaps[i];
    }
    /* Each segment says how far back to look for the start of its block. */
    __u64 segment = (pc - heap.start) >> layout->segment_bits % 64;
    for (int hops = 0; hops < SEGMENT_HOPS_MAX; hops++) {
        __u8 back = SEGMENT_FREE;
        if (!heap_read(memory, heap.segment_map + segment, &back, 1) || back == SEGMENT_FREE)
            return false;
        segment -= back;
        if (!back)
            break;
    }
    work->frame = heap.start + (segment << layout->segment_bits % 64) + layout->block_header_size;
    return heap_read_work(memory, work->frame, work, layout->nmethod_size) &&
           pc - work->frame < (__u32)work_word(work, layout->blob_size);
}

/*
 * Gives the note a method's key, which holds the hash of its class's name: an unloaded class leaves
 * its addresses to the next. Leaves the start of its bytecode in `other`, and the size in `frame`.
 */
RUNTIME_APART int hotspot_identify_method(struct stack_memory *memory,
                                          const struct hotspot_layout *layout,
                                          struct runtime_work *work, __u64 method)
{
    if (!memory || !layout || !work)
        return false;
    __u64 constant = heap_word(memory, method + layout->method_constant);
    if (!heap_read_work(memory, constant, work, layout->constant_size))
        return false;
    __u64 holder = heap_word(memory, work_word(work, layout->constant_pool) + layout->pool_holder);
    __u64 name = heap_word(memory, holder + layout->class_name);
    __u64 without_references = heap_word(memory, name) >> 16;
    __u64 key = key_mix(key_mix(key_mix(0, method), name), without_references);
    work->note.key =
        without_references ? key_mix(key, (__u16)work_word(work, layout->constant_name)) : 0;
    work->other = constant + layout->constant_size;
    work->frame = (__u16)work_word(work, layout->constant_code_size);
    return work->note.key != 0;
}

/* Returns through the address in `slot`, if that leads into the JVM's code. */
RUNTIME_APART int hotspot_return(struct cursor *cursor, struct stack_memory *memory,
                                 const struct hotspot_layout *layout, __u64 slot, int has_saved_fp)
{
    if (!cursor || !memory || !layout)
        return false;
    __u64 pc = 0;
    __u64 fp = cursor->values[REGISTER_FP];
    if ((has_saved_fp && !stack_memory_read(memory, slot - 8, &fp)) ||
        !stack_memory_read(memory, slot, &pc) || pc - layout->code_start >= layout->code_size)
        return false;
    cursor->on_frame_chain = false;
    return step_arrive(cursor, pc, slot + 8, fp) == WALK_GOES_ON;
}

/* While a method is being entered, its return address is on the stack or in rax. */
RUNTIME_APART int hotspot_leave_entry(struct cursor *cursor, struct stack_memory *memory,
                                      const struct hotspot_layout *layout)
{
    if (!cursor || !memory || !layout)
        return WALK_LOST_TRACK;
    __u64 sp = cursor->values[REGISTER_SP];
    __u64 caller_sp = cursor->values[REGISTER_CALLER_SP];
    bool knows_caller = !cursor->stepped && caller_sp - sp < ARGUMENT_BYTES_MAX;
    __u64 pc = cursor->values[REGISTER_RETURN];
    if (!hotspot_return(cursor, memory, layout, sp, false) &&
        !(cursor->values[REGISTER_FP] - sp <= -SLOT_BYTECODE &&
          hotspot_return(cursor, memory, layout, cursor->values[REGISTER_FP] + 8, true)) &&
        !(knows_caller && pc - layout->code_start < layout->code_size &&
          step_arrive(cursor, pc, caller_sp, cursor->values[REGISTER_FP]) == WALK_GOES_ON))
        return step_by_frame_pointer(cursor, memory);
    if (knows_caller)
        cursor->values[REGISTER_SP] = caller_sp;
    return WALK_GOES_ON;
}

STEP_INLINE int hotspot_leave_interpreter(struct cursor *cursor, struct stack_memory *memory,
                                          const struct hotspot_layout *layout,
                                          struct runtime_work *work)
{
    __u64 sp = cursor->values[REGISTER_SP];
    __u64 fp = cursor->values[REGISTER_FP];
    __u64 bytecode = 0;
    __u64 method = 0;
    __u64 caller_sp = 0;
    __u64 stub_key = work->note.key;
    /* A method that is being entered or left has only a part of its frame. */
    if (sp > fp + SLOT_BYTECODE || !stack_memory_read(memory, fp + SLOT_BYTECODE, &bytecode) ||
        !stack_memory_read(memory, fp + SLOT_METHOD, &method) ||
        !stack_memory_read(memory, fp + SLOT_CALLER_SP, &caller_sp) ||
        !hotspot_identify_method(memory, layout, work, method)) {
        work->note.key = stub_key;
        return hotspot_leave_entry(cursor, memory, layout);
    }
    work->note.kind = HOTSPOT_INTERPRETED;
    if (!cursor->stepped && cursor->values[REGISTER_BYTECODE] - work->other < work->frame)
        bytecode = cursor->values[REGISTER_BYTECODE];
    work->note.words[0] = method;
    work->note.offset = bytecode - work->other < work->frame ? bytecode - work->other : 0;
    if (!hotspot_return(cursor, memory, layout, fp + 8, true))
        return WALK_LOST_TRACK;
    /* The interpreter has made room for its locals in the caller's frame. */
    cursor->values[REGISTER_SP] = caller_sp;
    return WALK_GOES_ON;
}

/* Code that was interrupted may be building its frame, or taking it down. */
RUNTIME_APART int hotspot_leave_leaf(struct cursor *cursor, struct stack_memory *memory,
                                     const struct hotspot_layout *layout, __u64 frame_size,
                                     int is_built)
{
    if (!cursor || !memory || !layout)
        return false;
    __u64 sp = cursor->values[REGISTER_SP];
    __u64 bytes = heap_word(memory, cursor->address - 1);
    __u64 next = bytes >> 8;
    bool is_popping = (__u8)next == 0x5d;
    bool has_pushed = !is_built && (__u8)bytes == 0x55;
    /* ret; the poll just before it, cmp rsp, [r15 + N]; and that poll's jump. */
    bool is_returning = (__u8)next == 0xc3 || (next & 0x3fffff) == 0x273b49 ||
                        (next & 0xff00000000ffff) == 0xc300000000870f;
    /* mov [rsp + N], rbp */
    bool is_saving = !is_built && (next & 0xff3fffff) == 0x242c8948;
    if ((is_popping || has_pushed) && hotspot_return(cursor, memory, layout, sp + 8, true))
        return true;
    if ((is_returning || (!is_built && !is_saving)) &&
        hotspot_return(cursor, memory, layout, sp, false))
        return true;
    return frame_size && hotspot_return(cursor, memory, layout, sp + frame_size - 8, !is_saving);
}

/* Whether these eight bytes end in a direct call, or in an indirect one of 2, 3 or 6 bytes. */
STEP_INLINE bool ends_in_call(__u64 bytes)
{
    return (__u8)(bytes >> 24) == 0xe8 || (bytes >> 48 & 0x38ff) == 0x10ff ||
           (bytes >> 40 & 0x38ff) == 0x10ff || (bytes >> 16 & 0x38ff) == 0x10ff;
}

/* Code that states no frame size either keeps a frame pointer or has no frame. */
RUNTIME_APART int hotspot_leave_stub(struct cursor *cursor, struct stack_memory *memory,
                                     const struct hotspot_layout *layout)
{
    if (!cursor || !memory || !layout)
        return WALK_LOST_TRACK;
    __u64 sp = cursor->values[REGISTER_SP];
    __u64 fp = cursor->values[REGISTER_FP];
    if (cursor->stepped)
        return step_by_frame_pointer(cursor, memory);
    /* The JVM's own code calls a few stubs. */
    __u64 pc = 0;
    if (stack_memory_read(memory, sp, &pc) && pc - layout->code_start >= layout->code_size) {
        if (ends_in_call(heap_word(memory, pc - sizeof pc)))
            return step_arrive(cursor, pc, sp + 8, fp);
    }
    for (__u64 slot = sp, i = 0; i <= STUB_PUSHES_MAX && slot != fp; i++, slot += 8) {
        if (hotspot_return(cursor, memory, layout, slot, false))
            return WALK_GOES_ON;
    }
    return step_by_frame_pointer(cursor, memory);
}

/* Leaves a note of the frame in the work. It has no key if there is nothing to say. */
RUNTIME_APART int hotspot_step(struct cursor *cursor, struct stack_memory *memory,
                               const struct hotspot_layout *layout, struct runtime_work *work)
{
    if (!cursor || !memory || !layout || !work)
        return WALK_LOST_TRACK;
    __u64 sp = cursor->values[REGISTER_SP];
    work->note = (struct frame_note){sp, .runtime = RUNTIME_HOTSPOT};
    if (cursor->address - layout->code_start >= layout->code_size)
        return step_by_frame_pointer(cursor, memory);
    if (!hotspot_find_blob(memory, layout, work, cursor->address))
        return WALK_LOST_TRACK;
    __u64 blob = work->frame;
    __u64 code = work_word(work, layout->blob_code);
    __u64 offset = cursor->address - (layout->blob_code_is_offset ? blob + (__u32)code : code);
    bool is_method = (__u16)work_word(work, layout->blob_header_size) == layout->nmethod_size;
    __u64 identity = is_method ? (__u32)work_word(work, layout->nmethod_compile_id)
                               : work_word(work, layout->blob_name);
    work->note.kind = is_method ? HOTSPOT_COMPILED : HOTSPOT_STUB;
    work->note.key = key_mix(key_mix(0, blob), identity);
    work->note.words[0] = is_method ? blob : identity;
    work->note.words[1] = offset;
    if (layout->interpreter - blob < (__u32)work_word(work, layout->blob_size))
        return hotspot_leave_interpreter(cursor, memory, layout, work);

    __s32 words = work_word(work, layout->blob_frame_size);
    __u64 frame_size = words > 0 ? words * sizeof(__u64) : 0;
    bool is_built = offset >= (__u16)work_word(work, layout->blob_frame_complete);
    if (cursor->stepped
            ? frame_size && hotspot_return(cursor, memory, layout, sp + frame_size - 8, true)
            : hotspot_leave_leaf(cursor, memory, layout, frame_size, is_built))
        return WALK_GOES_ON;
    return cursor->stepped && is_method ? WALK_LOST_TRACK
                                        : hotspot_leave_stub(cursor, memory, layout);
}

/*
 * Notes the current thread's Python frames. A function's names and lines go into the record in
 * which it first appears, so they are right even if it is freed, or the process ends, a moment
 * later.
 *
 * It is compiled for both sides, after bpf/runtime.bpf.h or in userspace/runtime/asleep.c.
 */
#pragma once

#include "bpf/runtimes/python.h"

#define PYTHON_THREADS_MAX 4096
#define PYTHON_LETTERS_MAX 1024
#define PYTHON_LETTERS_HASHED 64
/* From here on, a frame's owner is the C stack. */
#define PYTHON_OWNER_NATIVE 3
#define PYTHON_311_IS_ENTRY 68
#define PYTHON_311_OUTER_C_FRAME 16

/*
 * If the state is this thread's and is running code, leaves its frame and C frame in the work. A
 * pthread's id is the thread pointer, or on arm64 a little less, whatever the C library.
 */
RUNTIME_APART int python_try_thread(struct runtime_work *work, const struct python_layout *layout,
                                    __u64 state, __u64 thread_pointer)
{
    if (!work || !layout || !work_read(work, state, layout->thread_id + sizeof(__u64)) ||
        thread_pointer - work_word(work, layout->thread_id) >= PAGE_BYTES)
        return false;
    __u64 frame = work_word(work, layout->thread_frame);
    work->other = frame;
    if (layout->minor_version < 13)
        frame = target_pointer(frame + (layout->minor_version == 11 ? sizeof(__u64) : 0));
    work->frame = frame;
    return frame != 0;
}

struct python_search {
    struct runtime_work *work;
    const struct python_layout *layout;
    __u64 thread_pointer;
};

/* The note is free until there is a frame, so it holds the next state and interpreter. */
static long python_search_next(__u32 index, const struct python_search *search)
{
    struct runtime_work *work = search->work;
    const struct python_layout *layout = search->layout;
    __u64 *state = &work->note.words[0];
    __u64 *interpreter = &work->note.words[1];
    if (*state) {
        if (python_try_thread(work, layout, *state, search->thread_pointer))
            return 1;
        *state = work_word(work, layout->thread_next);
        return 0;
    }
    if (!*interpreter)
        return 1;
    *state = target_pointer(*interpreter + layout->interpreter_threads);
    *interpreter = target_pointer(*interpreter + layout->interpreter_next);
    return 0;
}

RUNTIME_APART int python_attach_string(struct scratch *scratch, const struct python_layout *layout,
                                       __u64 string, enum python_part part)
{
    __u64 header[PYTHON_STRING_STATE / sizeof(__u64) + 1];
    if (!scratch || !layout || !target_read(string, header, sizeof header))
        return false;
    __u64 length = header[PYTHON_OBJECT_LENGTH / sizeof(__u64)];
    __u32 state = header[PYTHON_STRING_STATE / sizeof(__u64)];
    __u32 letter = state >> 2 & 7;
    bool is_compact = state >> 5 & 1;
    bool is_ascii = state >> 6 & 1;
    __u64 data = string + layout->string_size +
                 (is_ascii                      ? 0
                  : layout->minor_version == 11 ? 24
                                                : 16);
    struct attachment attachment = {
        scratch->work.note.key, RUNTIME_PYTHON, part + PYTHON_PARTS * letter,
        (length < PYTHON_LETTERS_MAX ? length : PYTHON_LETTERS_MAX) * letter};
    return attach_bytes(scratch, &attachment, is_compact ? data : target_pointer(data));
}

/* The code object is in the work. The name goes last: with it, the description is whole. */
static inline __attribute__((always_inline)) int python_describe(struct scratch *scratch,
                                                                 const struct python_layout *layout)
{
    const struct runtime_work *work = &scratch->work;
    __u64 lines = work_word(work, layout->code_lines);
    __u64 size = target_pointer(lines + PYTHON_OBJECT_LENGTH);
    struct attachment attachment = {work->note.key, RUNTIME_PYTHON, PYTHON_LINES,
                                    size < ATTACHMENT_BYTES_MAX ? size : ATTACHMENT_BYTES_MAX};
    return attach_bytes(scratch, &attachment, lines + PYTHON_BYTES_DATA) &&
           python_attach_string(scratch, layout, work_word(work, layout->code_file), PYTHON_FILE) &&
           python_attach_string(scratch, layout, work_word(work, layout->code_name), PYTHON_NAME);
}

/* Hashes the end of a string, unless it is the one that the last frame had in that place. */
RUNTIME_APART int python_hash_string(struct remembered_hash *last, __u64 string, __u32 header_size)
{
    if (!last || last->address == string)
        return 0;
    __u64 words[PYTHON_LETTERS_HASHED / sizeof(__u64)] = {0};
    __u64 length = target_pointer(string + PYTHON_OBJECT_LENGTH);
    __u64 size = length < sizeof words ? length : sizeof words;
    barrier_var(size);
    if (size > sizeof words)
        return 0;
    target_read(string + header_size + length - size, words, size);
    *last = (struct remembered_hash){string, length};
    for (__u32 i = 0; i < sizeof words / sizeof *words; i++)
        last->hash = key_mix(last->hash, words[i]);
    return 0;
}

RUNTIME_APART int python_note_code(struct scratch *scratch, const struct python_layout *layout,
                                   __u64 code, __u64 instruction)
{
    if (!scratch || !layout)
        return false;
    struct runtime_work *work = &scratch->work;
    if (!work_read(work, code, layout->code_instructions) ||
        work_word(work, PYTHON_OBJECT_TYPE) != layout->code_type)
        return true;
    __u32 first_line = work_word(work, layout->code_first_line);
    __u64 key = key_mix(key_mix(scratch->record.image, code), first_line);
    work->note = (struct frame_note){
        .key = key_mix(key, work_word(work, layout->code_lines)),
        .words = {first_line},
        .offset = instruction - code - layout->code_instructions,
        .runtime = RUNTIME_PYTHON,
    };
    /* New code often gets the very addresses of what was just freed. Only 3.11 does not number it.
     */
    if (layout->minor_version == 11) {
        python_hash_string(&work->hashes[0], work_word(work, layout->code_name),
                           layout->string_size);
        python_hash_string(&work->hashes[1], work_word(work, layout->code_file),
                           layout->string_size);
        work->note.key =
            key_mix(key_mix(work->note.key, work->hashes[0].hash), work->hashes[1].hash);
    } else {
        work->note.key = key_mix(work->note.key, (__u32)work_word(work, PYTHON_CODE_VERSION));
    }
    if (function_meet(work->note.key))
        python_describe(scratch, layout);
    return note_add(scratch);
}

static inline __attribute__((always_inline)) int
python_note_frame(struct scratch *scratch, const struct python_layout *layout)
{
    struct runtime_work *work = &scratch->work;
    __u64 frame = work->frame;
    if (!frame || !work_read(work, frame, layout->frame_owner + 1))
        return false;
    work->frame = work_word(work, layout->frame_previous);
    bool is_311 = layout->minor_version == 11;
    bool is_native = (__u8)work_word(work, layout->frame_owner) >= PYTHON_OWNER_NATIVE;
    bool is_entry = is_311 ? (__u8)work_word(work, PYTHON_311_IS_ENTRY) : is_native;
    /* From 3.14 on, the low bits of a reference are tags. */
    if (!is_native &&
        !python_note_code(scratch, layout, work_word(work, layout->frame_code) & ~3ULL,
                          work_word(work, layout->frame_instruction)))
        return false;
    if (!is_entry)
        return true;
    work->note = (struct frame_note){is_311 ? work->other : frame, .runtime = RUNTIME_PYTHON,
                                     .kind = PYTHON_ENTRY};
    if (is_311)
        work->other = target_pointer(work->other + PYTHON_311_OUTER_C_FRAME);
    return note_add(scratch);
}

static long python_next_frame(__u32 index, const struct runtime_loop *loop)
{
    return !python_note_frame(loop->scratch, loop->layout);
}

RUNTIME_APART int python_read(struct scratch *scratch, const struct python_layout *layout,
                              __u64 thread_pointer)
{
    if (!scratch || !layout)
        return 0;
    struct runtime_work *work = &scratch->work;
    /* The state that it last had, which spares searching a long list of threads. */
    __u64 *hint = thread_hint(&scratch->record);
    if (!hint)
        return 0;
    work->hashes[0].address = work->hashes[1].address = 0;
    __u64 interpreter = target_pointer(layout->interpreters);
    /* Among several interpreters a thread may have several states, and the newest one runs. */
    if (!*hint || target_pointer(interpreter + layout->interpreter_next) ||
        !python_try_thread(work, layout, *hint, thread_pointer)) {
        work->frame = 0;
        work->note = (struct frame_note){.words = {0, interpreter}};
        bpf_loop(PYTHON_THREADS_MAX, python_search_next,
                 (&(struct python_search){work, layout, thread_pointer}), 0);
        *hint = work->note.words[0];
    }
    bpf_loop(FRAME_NOTES_MAX, python_next_frame, (&(struct runtime_loop){scratch, layout}), 0);
    return 0;
}

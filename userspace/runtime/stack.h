/* One stack as runtimes see it, and the frames that they add to it. */
#pragma once

#include "bpf/records.h"
#include "bpf/runtime.h"
#include "runtime/function.h"

#define SCRIPT_FRAMES_MAX 2048

/* A static one for each language and tier. */
struct script_category {
    const char *name;
    const char *subcategory; /* or NULL */
    struct window_row row;
};

enum script_place {
    SCRIPT_CALLS_NATIVE,    /* just outside the native frame */
    SCRIPT_REPLACES_NATIVE, /* in its place */
    SCRIPT_RUN_BY_NATIVE,   /* just inside it, as under an interpreter's loop */
};

struct script_frame {
    struct script_function *function; /* must last until the runtime's next hook */
    struct script_category *category; /* NULL: the one for generated code */
    uint32_t line;
    uint32_t inline_depth; /* 0 for the function that the others were compiled into */
    uint32_t native;       /* an index of `frames`; `frame_count` is beyond the outermost */
    enum script_place place;
};

struct attachments {
    const uint8_t *next;
    const uint8_t *end;
};

/* The runtime's next attachment, or NULL. Its bytes begin at `attachment + 1`. */
const struct attachment *attachments_next(struct attachments *attachments, enum runtime_kind kind);

enum native_state {
    NATIVE_IN_FILE,
    NATIVE_GENERATED,
    NATIVE_REPLACED,
};

struct runtime_stack {
    int64_t time; /* monotonic */
    bool is_whole;
    const struct user_frame *frames; /* innermost first, as are the notes */
    uint8_t *states;                 /* enum native_state, for each frame */
    uint32_t frame_count;
    const struct frame_note *notes; /* of all runtimes */
    uint32_t note_count;
    struct attachments attachments;

    struct script_frame *added; /* has room for SCRIPT_FRAMES_MAX */
    uint32_t added_count;
    uint32_t last_found;
};

/* The index of the native frame that holds a stack address. Quickest from the inside out. */
uint32_t runtime_stack_find(struct runtime_stack *stack, uint64_t sp);
void runtime_stack_add(struct runtime_stack *stack, struct script_frame frame);

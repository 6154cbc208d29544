/* Joining user frames, inserted frames and kernel frames into one stack of the model. */
#pragma once

#include "capture/record.h"
#include "unwind/kernel_frames.h"
#include "unwind/locator.h"
#include "unwind/namer.h"
#include "unwind/script_frames.h"

#define FRAME_INCOMPLETE "[incomplete]"
#define INSERTED_FRAMES_MAX 256

/* A frame that the machine stack does not show, such as a label. */
struct inserted_frame {
    uint64_t sp; /* an address in the native frame that it follows */
    uint32_t frame;
};

struct stack_parts {
    const struct record *record;
    const struct user_frame *user; /* innermost first */
    uint32_t user_count;
    enum walk_end end;
    struct runtimes *runtimes; /* or NULL */
    const struct frame_note *notes;
    uint32_t note_count;
    const struct inserted_frame *inserted; /* outermost first */
    uint32_t inserted_count;
    uint32_t leaf; /* a frame to put last, or NONE */
};

struct stack_builder;

struct stack_builder *stack_builder_new(struct namer *namer, struct kernel_frames *kernel);
void stack_builder_free(struct stack_builder *builder);
/* Says which profile stacks go into from now on. */
void stack_builder_begin(struct stack_builder *builder, struct profile *profile);

/* Frames where no code is mapped are left out, and `parts->end` then says so. */
uint32_t stack_builder_build(struct stack_builder *builder, struct stack_parts *parts,
                             struct locator *locator);

#include "runtime/stack.h"

const struct attachment *attachments_next(struct attachments *attachments, enum runtime_kind kind)
{
    while (attachments->next < attachments->end) {
        const struct attachment *attachment = (const void *)attachments->next;
        attachments->next += sizeof *attachment + (size_t)(attachment->size + 7) / 8 * 8;
        if (attachment->runtime == kind)
            return attachment;
    }
    return NULL;
}

uint32_t runtime_stack_find(struct runtime_stack *stack, uint64_t sp)
{
    const struct user_frame *frames = stack->frames;
    uint32_t count = stack->frame_count;
    if (count == 0)
        return 0;
    /* A frame reaches up to its caller's stack pointer. A signal stack can break the order. */
    for (uint32_t tried = 0, i = stack->last_found; tried + 1 < count; tried++, i++) {
        i = i + 1 < count ? i : 0;
        if (frames[i].sp <= sp && sp < frames[i + 1].sp)
            return stack->last_found = i;
    }
    if (sp < frames[0].sp)
        return 0;
    return sp == frames[count - 1].sp || stack->is_whole ? count - 1 : count;
}

void runtime_stack_add(struct runtime_stack *stack, struct script_frame frame)
{
    if (stack->added_count == SCRIPT_FRAMES_MAX)
        return;
    if (frame.place == SCRIPT_REPLACES_NATIVE && frame.native < stack->frame_count)
        stack->states[frame.native] = NATIVE_REPLACED;
    stack->added[stack->added_count++] = frame;
}

#include "unwind/script_frames.h"

static bool is_inside(const struct script_frame *a, const struct script_frame *b)
{
    return a->native != b->native ? a->native < b->native : a->place > b->place;
}

void script_frames_find(struct script_frames *scripts, struct runtimes *runtimes,
                        const struct live_process *process, struct runtime_stack stack)
{
    struct script_frame *frames = stack.added = scripts->room;
    stack.states = scripts->states;
    if (runtimes)
        runtimes_add_frames(runtimes, process, &stack);
    /* Each runtime's frames are in order already, and an insertion sort keeps that of equals. */
    for (uint32_t i = 1; i < stack.added_count; i++) {
        struct script_frame frame = frames[i];
        uint32_t at = i;
        for (; at > 0 && is_inside(&frame, &frames[at - 1]); at--)
            frames[at] = frames[at - 1];
        frames[at] = frame;
    }
    scripts->stack = stack;
    scripts->passed = 0;
}

static bool renew(struct window_row *row, const struct profile *profile)
{
    bool is_stale = row->window != profile->sequence + 1;
    row->window = profile->sequence + 1;
    return is_stale;
}

static uint32_t intern(struct profile *profile, const struct script_frame *frame)
{
    struct script_function *function = frame->function;
    if (renew(&function->row, profile)) {
        struct function row = {
            .name = profile_intern(profile, function->name),
            .file = profile_intern(profile, function->file),
            .kind = function->is_stub ? FUNCTION_JIT : FUNCTION_SCRIPT,
            .line = function->line,
        };
        function->row.id = table_intern(&profile->functions, &row);
    }
    struct script_category *category = frame->category;
    if (category && renew(&category->row, profile)) {
        struct category row = {profile_intern(profile, category->name),
                               profile_intern(profile, category->subcategory)};
        category->row.id = table_intern(&profile->categories, &row);
    }
    struct frame row = {
        .function = function->row.id,
        .line = frame->line,
        .inline_depth = frame->inline_depth,
        .category = category ? category->row.id : NONE,
    };
    return table_intern(&profile->frames, &row);
}

bool script_frames_next(struct script_frames *scripts, struct profile *profile, uint32_t native,
                        uint32_t *frame)
{
    struct runtime_stack *stack = &scripts->stack;
    const struct script_frame *next =
        stack->added_count ? &stack->added[stack->added_count - 1] : NULL;
    bool is_due = next && next->native >= native;
    bool is_outside = is_due && (next->native > native || next->place == SCRIPT_CALLS_NATIVE);
    if (!is_outside && scripts->passed != native + 1 &&
        scripts->states[native] != NATIVE_REPLACED) {
        scripts->passed = native + 1;
        *frame = NONE;
        return true;
    }
    if (is_due) {
        *frame = intern(profile, next);
        stack->added_count--;
    }
    return is_due;
}

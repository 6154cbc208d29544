#include "unwind/stack_builder.h"

#define LINKS_MAX                                                                                  \
    (USER_FRAMES_MAX + SCRIPT_FRAMES_MAX + INSERTED_FRAMES_MAX + KERNEL_FRAMES_MAX + 2)
#define RECENT_STACKS 256

/* One level of a stack: an offset in a file or, without a file, a finished frame. */
struct link {
    struct file *file;
    uint32_t value;
    uint32_t stack; /* up to and including this level */
};

/* A thread's next stack mostly starts as its last did, and that part needs no hashing. */
struct recent_stack {
    struct link *links;
    uint32_t count;
    uint32_t capacity;
};

struct stack_builder {
    struct namer *namer;
    struct kernel_frames *kernel;
    struct profile *profile;
    struct script_frames scripts;
    struct recent_stack recent[RECENT_STACKS]; /* by tid */
    struct link located[USER_FRAMES_MAX];      /* innermost first */
    struct link links[LINKS_MAX];              /* outermost first */
};

struct stack_builder *stack_builder_new(struct namer *namer, struct kernel_frames *kernel)
{
    struct stack_builder *builder = g_new0(struct stack_builder, 1);
    builder->namer = namer;
    builder->kernel = kernel;
    return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
    stack_builder_begin(builder, NULL);
    g_free(builder);
}

void stack_builder_begin(struct stack_builder *builder, struct profile *profile)
{
    builder->profile = profile;
    for (size_t i = 0; i < RECENT_STACKS; i++) {
        g_free(builder->recent[i].links);
        builder->recent[i] = (struct recent_stack){0};
    }
}

static struct link named_link(struct stack_builder *builder, enum function_kind kind,
                              const char *name)
{
    return (struct link){.value = profile_named_frame(builder->profile, kind, name)};
}

/* Returns how many frames are real. A guessed step can lead anywhere. */
static uint32_t locate_frames(struct stack_builder *builder, struct stack_parts *parts,
                              struct locator *locator)
{
    for (uint32_t i = 0; i < parts->user_count; i++) {
        uint64_t address = parts->user[i].address;
        if (G_UNLIKELY(!locator_find(locator, address))) {
            parts->end = WALK_LOST_TRACK;
            if (i > 0)
                return i;
            builder->scripts.states[0] = NATIVE_IN_FILE;
            builder->located[0] = named_link(builder, FUNCTION_NOTE, "[unknown]");
            return 1;
        }
        builder->scripts.states[i] = locator->file ? NATIVE_IN_FILE : NATIVE_GENERATED;
        builder->located[i] = locator->file
                                  ? (struct link){locator->file, locator_offset(locator, address)}
                                  : named_link(builder, FUNCTION_JIT, "[generated code]");
    }
    return parts->user_count;
}

static struct link *add_user_links(struct stack_builder *builder, const struct stack_parts *parts,
                                   uint32_t count, struct link *link)
{
    const struct inserted_frame *inserted = parts->inserted;
    const struct inserted_frame *inserted_end = inserted + parts->inserted_count;
    while (count-- > 0) {
        /* A frame reaches from its own stack pointer up to its caller's. */
        uint64_t top = count + 1 < parts->user_count ? parts->user[count + 1].sp
                                                     : parts->user[count].sp + RED_ZONE;
        for (; inserted < inserted_end && inserted->sp >= top; inserted++)
            *link++ = (struct link){.value = inserted->frame};
        for (uint32_t frame;
             script_frames_next(&builder->scripts, builder->profile, count, &frame);)
            *link++ = frame != NONE ? (struct link){.value = frame} : builder->located[count];
    }
    for (; inserted < inserted_end; inserted++)
        *link++ = (struct link){.value = inserted->frame};
    return link;
}

static uint32_t intern_links(struct stack_builder *builder, struct recent_stack *recent,
                             uint32_t count)
{
    if (count > recent->capacity) {
        recent->capacity = count;
        recent->links = g_renew(struct link, recent->links, count);
    }
    const struct link *links = builder->links;
    uint32_t level = 0;
    while (level < MIN(count, recent->count) && links[level].value == recent->links[level].value &&
           links[level].file == recent->links[level].file)
        level++;
    uint32_t stack = level ? recent->links[level - 1].stack : NONE;
    for (; level < count; level++) {
        struct link link = links[level];
        uint32_t frame = link.file
                             ? namer_frame(builder->namer, builder->profile, link.file, link.value)
                             : link.value;
        link.stack = stack = profile_push_frame(builder->profile, stack, frame);
        recent->links[level] = link;
    }
    recent->count = count;
    return stack;
}

uint32_t stack_builder_build(struct stack_builder *builder, struct stack_parts *parts,
                             struct locator *locator)
{
    const struct record *record = parts->record;
    uint32_t user_count = locate_frames(builder, parts, locator);
    script_frames_find(&builder->scripts, parts->runtimes, locator->process,
                       (struct runtime_stack){(int64_t)record->time, parts->end == WALK_WHOLE,
                                              parts->user, NULL, user_count, parts->notes,
                                              parts->note_count, record_attachments(record)});
    struct link *link = builder->links;
    if (parts->end == WALK_TOO_DEEP)
        *link++ = named_link(builder, FUNCTION_NOTE, "[truncated]");
    else if (parts->end != WALK_WHOLE && parts->end != WALK_LEAF_ONLY)
        *link++ = named_link(builder, FUNCTION_NOTE, FRAME_INCOMPLETE);
    link = add_user_links(builder, parts, user_count, link);

    const uint64_t *kernel = record_kernel_frames(record);
    for (uint32_t i = record->kernel_frames; i-- > 0;) {
        uint64_t address = kernel[i] - (i > 0);
        *link++ =
            (struct link){.value = kernel_frames_get(builder->kernel, builder->profile, address)};
    }
    if (parts->leaf != NONE)
        *link++ = (struct link){.value = parts->leaf};
    if (link == builder->links)
        *link++ = named_link(builder, FUNCTION_NOTE, "[kernel]");
    return intern_links(builder, &builder->recent[record->tid % RECENT_STACKS],
                        link - builder->links);
}

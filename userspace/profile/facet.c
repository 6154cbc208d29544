#include "profile/facet.h"

#include <stdio.h>

#define TAG_PREFIX "tag:"
#define SHORT_CONTAINER_ID 12

static const struct facet known[] = {
    {FACET_PROCESS, "process"},     {FACET_PID, "pid"},
    {FACET_HOST, "host"},           {FACET_RUN, "run"},
    {FACET_THREAD, "thread"},       {FACET_TID, "tid"},
    {FACET_LABEL, "label"},         {FACET_PROCESS_TAG, "pod"},
    {FACET_CONTAINER, "container"}, {FACET_PROCESS_TAG, "namespace"},
};

struct facet facet_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_ascii_strcasecmp(name, known[i].name) == 0)
            return known[i];
    }
    bool has_prefix = g_ascii_strncasecmp(name, TAG_PREFIX, strlen(TAG_PREFIX)) == 0;
    return (struct facet){FACET_TAG, has_prefix ? name + strlen(TAG_PREFIX) : name};
}

bool facet_is_of_process(struct facet facet)
{
    return facet.kind != FACET_THREAD && facet.kind != FACET_TID && facet.kind != FACET_LABEL &&
           facet.kind != FACET_TAG;
}

static const char *known_text(const struct profile *profile, uint32_t text)
{
    return text != NONE ? profile_text(profile, text) : NULL;
}

static const char *print(struct facet_buffer *buffer, const char *format, uint32_t number)
{
    snprintf(buffer->text, sizeof buffer->text, format, number);
    return buffer->text;
}

/* Outside Kubernetes a container may have only an id. */
static const char *container_name(const struct profile *profile, uint32_t tags,
                                  struct facet_buffer *buffer)
{
    const char *name = profile_get_tag(profile, tags, "container");
    const char *id = profile_get_tag(profile, tags, "container_id");
    if (name || !id)
        return name;
    g_strlcpy(buffer->text, id, SHORT_CONTAINER_ID + 1);
    return buffer->text;
}

const char *facet_value(struct facet facet, const struct profile *profile, struct subject subject,
                        struct facet_buffer *buffer)
{
    const struct process *process = &profile_processes(profile)[subject.process];
    const struct thread *thread = &profile_threads(profile)[subject.thread];
    switch (facet.kind) {
    case FACET_PROCESS:
        return known_text(profile, process->name);
    case FACET_PID:
        return print(buffer, "%u", process->pid);
    case FACET_HOST:
        return known_text(profile, process->host)
                   ?: profile_get_fact(profile, FACT_HOST, FACT_HOSTNAME);
    case FACET_RUN:
        return print(buffer, "%08x", profile_short_run(profile->run));
    case FACET_CONTAINER:
        return container_name(profile, process->tags, buffer);
    case FACET_THREAD:
        return known_text(profile, thread->name);
    case FACET_TID:
        return print(buffer, "%u", thread->tid);
    case FACET_LABEL:
        return known_text(profile, subject.label);
    case FACET_PROCESS_TAG:
        return profile_get_tag(profile, process->tags, facet.name);
    case FACET_TAG:
        return profile_get_tag(profile, subject.tags, facet.name)
                   ?: profile_get_tag(profile, process->tags, facet.name);
    }
    return NULL;
}

uint32_t *facet_labels(const struct profile *profile)
{
    uint32_t *labels = g_new0(uint32_t, profile->stacks.count);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile_stacks(profile)[id];
        const struct function *function =
            &profile_functions(profile)[profile_frames(profile)[stack->frame].function];
        labels[id] = function->kind == FUNCTION_LABEL ? function->name : labels[stack->prefix];
    }
    return labels;
}

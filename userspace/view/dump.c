#include "view/dump.h"

#include <stdio.h>

#include "base/compare.h"
#include "base/text.h"

struct last_seen {
    uint32_t pid;
    uint32_t tid;
    const struct sample *sample;
};

G_GNUC_PRINTF(1, 2) static void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(line);
    puts(printable);
}

static void print_frame(const struct profile *profile, const struct frame *frame)
{
    const struct function *function = &profile_functions(profile)[frame->function];
    const char *place =
        function->kind == FUNCTION_LABEL
            ? "label"
            : profile_text(profile, profile_libraries(profile)[function->library].name);
    g_autofree char *line =
        frame->line ? g_strdup_printf("%s:%u", profile_text(profile, function->file), frame->line)
                    : NULL;
    place = line ?: place;
    print_line(*place ? "    %s  (%s)" : "    %s%s", profile_text(profile, function->name), place);
}

static void print_thread(const struct profile *profile, const struct sample *sample)
{
    const struct thread *thread = &profile_threads(profile)[sample->thread];
    uint32_t stack = sample->stack;
    const struct function *leaf = &profile_functions(
        profile)[profile_frames(profile)[profile_stacks(profile)[stack].frame].function];
    bool waits = leaf->kind == FUNCTION_WAIT;
    g_autofree char *tags = profile_describe_tags(profile, sample->tags);
    print_line("  Thread %u \"%s\" %s%s%s", thread->tid, profile_text(profile, thread->name),
               waits ? profile_text(profile, leaf->name) : "[running]", *tags ? " " : "", tags);
    for (stack = waits ? profile_stacks(profile)[stack].prefix : stack; stack != NONE;
         stack = profile_stacks(profile)[stack].prefix)
        print_frame(profile, &profile_frames(profile)[profile_stacks(profile)[stack].frame]);
}

static int compare_ids(const void *left, const void *right)
{
    const struct last_seen *a = left;
    const struct last_seen *b = right;
    return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

void dump_print(const struct profile *profile)
{
    g_autofree struct last_seen *all = g_new0(struct last_seen, profile->threads.count);
    const struct table *tables[] = {&profile->samples, &profile->waits};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        TABLE_FOREACH (const struct sample, sample, tables[i]) {
            const struct thread *thread = &profile_threads(profile)[sample->thread];
            struct last_seen *seen = &all[sample->thread];
            if (!thread->end && (!seen->sample || sample->time >= seen->sample->time))
                *seen = (struct last_seen){profile_processes(profile)[thread->process].pid,
                                           thread->tid, sample};
        }
    }
    qsort(all, profile->threads.count, sizeof *all, compare_ids);
    /* Row 0 has no sample, and stays first. */
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        if (!all[i].sample)
            continue;
        uint32_t process = profile_threads(profile)[all[i].sample->thread].process;
        if (all[i].pid != all[i - 1].pid)
            print_line("Process %u \"%s\"", all[i].pid,
                       profile_text(profile, profile_processes(profile)[process].name));
        print_thread(profile, all[i].sample);
        putchar('\n');
    }
}

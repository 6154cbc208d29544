#include <stdio.h>
#include <unistd.h>

#include "agent/config.h"
#include "base/clock.h"
#include "capture/capture.h"
#include "capture/support.h"
#include "cli/command.h"

#define TRIAL_RING_SIZE ((size_t)256 * 1024)
#define TRIAL_CPU_TIME (300 * MILLISECOND)

static void count_record(void *samples, const struct record *record)
{
    *(int *)samples += record->user_frames > 0;
}

static void ignore_change(void *samples, const struct change *change)
{
}

static void ignore_finish(void *samples)
{
}

/* The only sure test: load the programs, and sample this very process. */
static bool test_sampling(GString *found, GError **error)
{
    struct capture_options options = {.target.kind = TARGET_PIDS, .ring_size = TRIAL_RING_SIZE};
    AUTO(capture) capture = capture_new(&options, error);
    if (!capture)
        return false;
    capture_add_pid(capture, getpid());
    capture_set_period(capture, SECOND / FREQUENCY_FOCUSED);
    int samples = 0;
    struct drain_handlers handlers = {&samples, count_record, ignore_change, ignore_finish};
    int64_t end = clock_read(CLOCK_THREAD_CPUTIME_ID) + TRIAL_CPU_TIME;
    while (!samples && clock_read(CLOCK_THREAD_CPUTIME_ID) < end)
        capture_drain(capture, clock_monotonic(), &handlers);
    g_string_append(found, "the BPF programs load, and took a sample");
    return samples || fail(error, "the BPF programs load, but the timer never ran them");
}

static bool test_other_users(GString *found, GError **error)
{
    g_string_append(found, "files can be read");
    return (support_has_capability(CAP_SYS_PTRACE) &&
            (support_has_capability(CAP_DAC_READ_SEARCH) ||
             support_has_capability(CAP_DAC_OVERRIDE))) ||
           fail(error,
                "their code gets no names and no whole stacks; cprof needs CAP_SYS_PTRACE and "
                "CAP_DAC_READ_SEARCH for that");
}

static bool test_uprobes(GString *found, GError **error)
{
    g_string_append(found, "available");
    return access(UPROBES_PATH, F_OK) == 0 ||
           fail(error, "no labels or markers; they need a kernel with CONFIG_UPROBE_EVENTS");
}

static const struct requirement trial = {"Sampling", test_sampling};
static const struct requirement extras[] = {
    {"Other users' processes", test_other_users},
    {"Uprobes", test_uprobes},
};

static bool report(const struct requirement *need, const char *verdict_if_unmet)
{
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool is_met = need->test(found, &error);
    printf("%-8s %-24s %s\n", is_met ? "ok" : verdict_if_unmet, need->name,
           is_met ? found->str : error->message);
    return is_met;
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    if (*invocation->operands)
        return fail_usage(error, "'cprof check' takes no arguments");
    bool can_record = true;
    for (const struct requirement *need = support_requirements; need->name; need++)
        can_record &= report(need, "FAILED");
    can_record = can_record && report(&trial, "FAILED");
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++)
        report(&extras[i], "missing");
    puts(can_record ? "\ncprof can record on this host." : "\ncprof cannot record here as it is.");
    return can_record ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command check_command = {
    .name = "check",
    .usage = "",
    .summary = "Tell what this host supports",
    .run = run,
};

/* One live line on the terminal while recording. */
#include <stdio.h>
#include <unistd.h>

#include "agent/agent.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

#define REFRESH_INTERVAL (450 * MILLISECOND)
#define TITLE_SAVE "\033[22;2t"
#define TITLE_RESTORE "\033[23;2t"
#define TITLE_SET "\033]2;%s\033\\"

struct status_line {
    struct agent *agent;
    int64_t next_refresh;
    /* A command that prints to the terminal owns its lines, so the window's title is used. */
    bool in_title;
};

static bool wanted(const struct config *config)
{
    return config_keeps_windows(config) && log_has_status();
}

static bool start(void *state, struct agent *agent, GError **error)
{
    struct status_line *line = state;
    line->agent = agent;
    line->in_title = agent_config(agent)->command && isatty(STDOUT_FILENO);
    if (line->in_title)
        fputs(TITLE_SAVE, stderr);
    return true;
}

static void tick(void *state, int64_t now)
{
    struct status_line *line = state;
    if (now < line->next_refresh)
        return;
    line->next_refresh = now + REFRESH_INTERVAL;
    struct recorder *recorder = agent_recorder(line->agent);
    struct unwinder_stats stacks = unwinder_stats(recorder->unwinder);
    uint64_t lost = capture_stats(recorder->capture).counts[COUNT_SAMPLES_LOST];
    int seconds = (int)((now - agent_start_time(line->agent)) / SECOND);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "cprof %d:%02d  %s samples", seconds / 60, seconds % 60,
                    units_count((int64_t)stacks.samples).text);
    if (stacks.samples && agent_config(line->agent)->unwind != UNWIND_LEAF)
        g_string_append_printf(text, "  %.1f%% whole",
                               100.0 * (double)stacks.whole / (double)stacks.samples);
    g_string_append_printf(text, "  %s lost  window %u%s", units_count((int64_t)lost).text,
                           recorder->window.number, agent_paused(line->agent) ? "  paused" : "");
    if (line->in_title)
        fprintf(stderr, TITLE_SET, text->str);
    else
        log_status(text->str);
}

static void clear(void *state)
{
    if (((struct status_line *)state)->in_title)
        fputs(TITLE_RESTORE, stderr);
    log_status(NULL);
}

const struct part status_line_part = {
    .state_size = sizeof(struct status_line),
    .wanted = wanted,
    .start = start,
    .tick = tick,
    .clear = clear,
};

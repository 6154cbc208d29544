#include "capture/pace.h"

#include <glib.h>

#include "base/clock.h"

/* A period that is 1% to 3% off sweeps through every phase within one step. */
#define PERIODS_IN_STEP 100
#define STEP_MIN (200 * MILLISECOND)
#define SKEW_MIN 0.01
#define SKEW_MAX 0.03

static int64_t step_length(const struct pace *pace)
{
    return MAX(STEP_MIN, PERIODS_IN_STEP * pace->nominal);
}

static void choose_period(struct pace *pace, int64_t now)
{
    /* Faster when behind, slower when ahead. */
    if (pace->owed != 0)
        pace->direction = pace->owed > 0 ? -1 : 1;
    double skew = pace->direction * g_random_double_range(SKEW_MIN, SKEW_MAX);
    pace->period = (int64_t)((double)pace->nominal * (1 + skew));
    pace->since = now;
}

void pace_start(struct pace *pace, int64_t nominal, int64_t now)
{
    *pace = (struct pace){.nominal = nominal, .direction = g_random_boolean() ? 1 : -1};
    choose_period(pace, now);
}

int64_t pace_next_change(const struct pace *pace)
{
    return pace->since + step_length(pace);
}

void pace_change(struct pace *pace, int64_t now)
{
    int64_t elapsed = now - pace->since;
    int64_t fired = elapsed / pace->period;
    pace->owed += (double)elapsed / (double)pace->nominal - (double)fired;
    choose_period(pace, now);
}

/*
 * Varies the timer's period around the nominal one, so that work which recurs at the sampling rate
 * drifts past the timer and gets its true share. Each change restarts the timer and loses part of a
 * period; later periods make up for that, so that samples times the nominal period stays true.
 */
#pragma once

#include <stdint.h>

struct pace {
    int64_t nominal;
    int64_t period;
    int64_t since; /* when the timer last started */
    double owed;   /* the samples that it is behind by */
    int direction;
};

void pace_start(struct pace *pace, int64_t nominal, int64_t now);
int64_t pace_next_change(const struct pace *pace);
/* Chooses the period for a timer that restarts at `now`. */
void pace_change(struct pace *pace, int64_t now);

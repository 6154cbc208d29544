/* Which threads the viewer gets, in what order, and which it shows at first. */
#pragma once

#include "profile/groups.h"
#include "profile/profile.h"

struct track {
    uint32_t thread; /* NONE in the stand-in for a main thread that was never seen */
    uint32_t process;
    uint32_t tid;
    /* How many before it had the same number: the viewer needs each to be unique. */
    uint32_t pid_use;
    uint32_t tid_use;
    bool is_main;
    bool is_visible;
    int64_t cpu;
    int64_t events;
};

struct tracks {
    struct track *rows; /* at least one; the busiest comes first */
    uint32_t count;
    uint32_t *of_thread;
    uint32_t *main_of_process;
    /* By track. A process's allocations are all on its main thread, where frees find them. */
    struct groups *samples;
    struct groups *waits;
    struct groups *markers;
    struct groups *allocations;
};

struct tracks *tracks_new(const struct profile *profile);
void tracks_free(struct tracks *tracks);
DEFINE_AUTO(tracks)

/* "123", or "123.1" for the number's second use. */
struct track_id {
    char text[24];
};

struct track_id track_id(uint32_t number, uint32_t use);

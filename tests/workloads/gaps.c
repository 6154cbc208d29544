/*
 * usage: gaps DEPTH SECONDS
 * Watches the clock from DEPTH frames down, and prints the median microseconds for which it was
 * interrupted. Longer gaps are other tasks, and are left out of that. Then prints the share of the
 * time that all gaps took.
 */
#include <stdlib.h>

#include "burn.h"

#define SHORTEST 700
#define LONGEST 150000

INLINED long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long histogram[LONGEST / 10];
static long lost;

FRAME static void watch(int depth, double seconds)
{
    if (depth > 1) {
        watch(depth - 1, seconds);
        return;
    }
    for (long last = now(), end = last + seconds * 1e9, time; (time = now()) < end; last = time) {
        if (time - last < SHORTEST)
            continue;
        lost += time - last;
        if (time - last < LONGEST)
            histogram[(time - last) / 10]++;
    }
}

int main(int argc, char **argv)
{
    watch(atoi(argv[1]), atof(argv[2]));
    long count = 0;
    for (int i = 0; i < LONGEST / 10; i++)
        count += histogram[i];
    int median = 0;
    for (long seen = 0; (seen += histogram[median]) < count / 2;)
        median++;
    printf("%f %f\n", median / 100.0, lost / 1e9 / atof(argv[2]));
}

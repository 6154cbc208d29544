/* Using a known amount of CPU, however fast or busy the host is. */
#pragma once

#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

/* A function that keeps its own frame and its plain name. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

#define INLINED static inline __attribute__((always_inline))

INLINED double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Inlined, so that the caller is the leaf of nearly every sample. */
INLINED void burn(double seconds)
{
    double end = thread_seconds() + seconds;
    while (thread_seconds() < end)
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("");
}

/* Prints the CPU seconds of this process and of the children that it has waited for. */
INLINED void print_cpu_used(void)
{
    double seconds = 0;
    const int whose[] = {RUSAGE_SELF, RUSAGE_CHILDREN};
    for (int i = 0; i < 2; i++) {
        struct rusage usage;
        getrusage(whose[i], &usage);
        seconds += usage.ru_utime.tv_sec + usage.ru_utime.tv_usec / 1e6;
        seconds += usage.ru_stime.tv_sec + usage.ru_stime.tv_usec / 1e6;
    }
    printf("%f\n", seconds);
}

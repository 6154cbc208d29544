/* usage: cost label|marker|call COUNT [PER_SECOND]. Prints the nanoseconds that one takes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../burn.h"
#include "cprof.h"

#define BATCH 1000

/* Has the same instruction for a uprobe as cprof.h. */
void empty(void);
__asm__(".globl empty\n.type empty,%function\nempty: nop\nret\n.size empty,.-empty");

int main(int argc, char **argv)
{
    long count = atol(argv[2]);
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    double start = thread_seconds();
    for (long done = 0; done < count; done += BATCH) {
        if (strcmp(argv[1], "label") == 0) {
            for (int i = 0; i < BATCH; i++) {
                CPROF_LABEL("parse");
            }
        } else if (strcmp(argv[1], "marker") == 0) {
            for (int i = 0; i < BATCH; i++)
                CPROF_MARK("miss", CPROF_STR("key", "user:42"), CPROF_INT("bytes", i));
        } else {
            for (int i = 0; i < BATCH; i++)
                empty();
        }
        if (argc > 3) {
            next.tv_nsec += 1000000000L * BATCH / atol(argv[3]);
            next.tv_sec += next.tv_nsec / 1000000000;
            next.tv_nsec %= 1000000000;
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
        }
    }
    printf("%f\n", (thread_seconds() - start) * 1e9 / count);
}

/*
 * usage: brief SECONDS [COUNT]
 * Works for SECONDS and ends. With COUNT it runs that many such programs in turn, and prints the
 * CPU time of them all.
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

FRAME void brief_work(double seconds)
{
    burn(seconds);
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        brief_work(atof(argv[1]));
        return 0;
    }
    for (int count = atoi(argv[2]); count > 0; count--) {
        if (fork() == 0)
            _exit(execl(argv[0], argv[0], argv[1], NULL));
        wait(NULL);
    }
    print_cpu_used();
}

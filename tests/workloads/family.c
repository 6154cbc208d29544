/*
 * usage: family SECONDS [PROGRAM ARG...]
 * Once its input ends, works in a thread and in a forked child, then in itself, for SECONDS each.
 * Then it becomes PROGRAM.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static double seconds;

FRAME void *in_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    burn(seconds);
    return NULL;
}

FRAME void in_child(void)
{
    burn(seconds);
}

FRAME void in_parent(void)
{
    burn(seconds);
}

int main(int argc, char **argv)
{
    seconds = atof(argv[1]);
    while (getchar() != EOF)
        continue;

    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);

    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    wait(NULL);

    in_parent();
    return argc > 2 ? execv(argv[2], argv + 2) : 0;
}

/* usage: crowd THREADS SECONDS. The threads share that much CPU, in short turns. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#define TURNS 4

static double turn;

FRAME static void *take_turns(void *unused)
{
    for (int i = 0; i < TURNS; i++) {
        usleep(rand() % 1000000);
        burn(turn);
    }
    return unused;
}

int main(int argc, char **argv)
{
    int count = atoi(argv[1]);
    turn = atof(argv[2]) / count / TURNS;
    pthread_t *threads = calloc(count, sizeof *threads);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, take_turns, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* usage: waits SCENE SECONDS */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "burn.h"
#include "cprof.h"

static double seconds;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

FRAME static void work(void)
{
    burn(seconds);
}

FRAME static void nap(void)
{
    CPROF_LABEL("napping");
    usleep(seconds * 1e6);
}

/* Each is far shorter than a period. */
FRAME static void doze(void)
{
    for (double end = now() + seconds; now() < end;)
        usleep(100);
}

static void *hold_lock(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&barrier);
    usleep(seconds * 1e6);
    pthread_mutex_unlock(&mutex);
    return unused;
}

FRAME static void contend(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, hold_lock, NULL);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutex);
}

FRAME static void save(void)
{
    static char block[1 << 20];
    int fd = open("saved", O_CREAT | O_WRONLY, 0600);
    for (double end = now() + seconds; now() < end && pwrite(fd, block, sizeof block, 0) > 0;)
        fsync(fd);
    close(fd);
}

static void *answer_late(void *listener)
{
    int fd = accept(*(int *)listener, NULL, NULL);
    usleep(seconds * 1e6);
    return (void *)write(fd, "secret", 6);
}

FRAME static void fetch(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &size))
        exit(1);
    pthread_t thread;
    pthread_create(&thread, NULL, answer_late, &listener);
    char answer[16];
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (void *)&address, size) || read(fd, answer, sizeof answer) != 6)
        exit(1);
    printf("port %d\n", ntohs(address.sin_port));
}

#define TIMED(phase)                                                                               \
    do {                                                                                           \
        double start = now();                                                                      \
        phase();                                                                                   \
        printf(#phase " %f\n", now() - start);                                                     \
    } while (0)

static void split(void)
{
    TIMED(work);
    TIMED(nap);
    TIMED(doze);
    TIMED(contend);
    TIMED(save);
    TIMED(fetch);
}

static void *sleep_for_ever(void *unused)
{
    pthread_setname_np(pthread_self(), "sleeper");
    CPROF_TAG("tenant", "acme");
    CPROF_LABEL_TEXT("asleep", "secret");
    puts("asleep");
    fflush(stdout);
    pause();
    return unused;
}

static void asleep(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
    work();
}

static void *look_for_file(void *unused)
{
    struct stat status;
    stat("absent", &status);
    return unused;
}

static void files(void)
{
    save();
    pthread_t thread;
    pthread_create(&thread, NULL, look_for_file, NULL);
    pthread_join(thread, NULL);
}

FRAME static void brief_task(void)
{
    burn(0.003);
}

static void tasks(void)
{
    for (int i = 0; i < 20; i++) {
        CPROF_TASK("brief", 0);
        brief_task();
    }
    CPROF_TASK("long", 0);
    work();
}

static void bursts(void)
{
    for (int i = 0; i < 20; i++) {
        brief_task();
        usleep(1000);
    }
    work();
}

FRAME static void touch_pages(void)
{
    size_t size = 64 << 20;
    char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += 4096)
        pages[at] = 1;
    work();
}

static void *echo(void *pipes)
{
    for (char byte; read(((int *)pipes)[0], &byte, 1) == 1 && write(((int *)pipes)[3], &byte, 1);)
        continue;
    return NULL;
}

/* Prints the rounds that it made in a second. */
static void ping_pong(void)
{
    int pipes[4];
    pthread_t thread;
    if (pipe(pipes) || pipe(pipes + 2) || pthread_create(&thread, NULL, echo, pipes))
        exit(1);
    long rounds = 0;
    char byte = 0;
    for (double end = now() + seconds; rounds % 256 || now() < end; rounds++) {
        if (write(pipes[1], &byte, 1) != 1 || read(pipes[2], &byte, 1) != 1)
            exit(1);
    }
    printf("%f\n", rounds / seconds);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"split", split},        {"asleep", asleep},     {"files", files},
                  {"fetch", fetch},        {"tasks", tasks},       {"bursts", bursts},
                  {"doze", doze},          {"pages", touch_pages}, {"work", work},
                  {"ping-pong", ping_pong}};
    seconds = atof(argv[2]);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    }
}

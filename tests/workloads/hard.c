/* usage: hard SCENE SECONDS [PATH...]. Places where stacks and names often go wrong. */
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "burn.h"

#define FOR_A_WHILE for (double end = thread_seconds() + seconds; thread_seconds() < end;)
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static double seconds;
static char **paths;

FRAME void spin(void)
{
    burn(seconds);
}

FRAME static void on_signal(int number)
{
    spin();
}

FRAME static void in_handler(void)
{
    stack_t other = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    sigaltstack(&other, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
}

FRAME __attribute__((noreturn)) static void never_returns(void)
{
    spin();
    exit(0);
}

FRAME static void last_call(void)
{
    never_returns();
}

FRAME static void realigned(void)
{
    char block[64] __attribute__((aligned(256)));
    KEEP(block);
    KEEP(alloca(seconds * 1000));
    spin();
}

FRAME static void huge_frame(void)
{
    char block[4 << 20];
    KEEP(block);
    spin();
}

#ifdef __x86_64__
/* No CFI, rbp in use for data, and the old stack pointer kept on the realigned stack. */
void by_hand(void (*call)(void));
__asm__(".text\n.type by_hand,@function\nby_hand: push %rbp; push %rbx; mov %rsp,%rax\n"
        "sub $100,%rsp; and $-64,%rsp; mov %rax,8(%rsp); mov $20000000,%ebp\n"
        "1: dec %ebp; jnz 1b; call *%rdi\n"
        "mov 8(%rsp),%rsp; pop %rbx; pop %rbp; ret\n.size by_hand,.-by_hand");

FRAME static void assembly(void)
{
    by_hand(spin);
}

FRAME static void generated(void)
{
    /* mov $1000000,%ebp; 1: dec %ebp; jnz 1b; ret, with rbp saved around it */
    static const char loop[] = "\x55\xbd\x40\x42\x0f\x00\xff\xcd\x75\xfc\x5d\xc3";
    void *code = mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    FOR_A_WHILE((void (*)(void))code)();
    print_cpu_used();
}
#endif

FRAME static int tiny(int value)
{
    return value * 3;
}

FRAME static void often(void)
{
    for (int i = 0; i < 3000000; i++)
        KEEP(tiny(i));
}

FRAME static void seldom(void)
{
    for (int i = 0; i < 1000000; i++)
        KEEP(tiny(i));
}

FRAME static void tiny_leaf(void)
{
    FOR_A_WHILE often(), seldom();
}

FRAME static void many_mappings(void)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    for (int i = 0; i < 20000; i++)
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    spin();
}

FRAME static void clock_loop(void)
{
    FOR_A_WHILE
    for (int i = 0; i < 10000; i++)
        clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
}

FRAME static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

FRAME static void in_libc(void)
{
    static char words[2000][16];
    FOR_A_WHILE
    {
        for (int i = 0; i < 2000; i++)
            snprintf(words[i], sizeof *words, "%g", rand() / 7.0);
        qsort(words, 2000, sizeof *words, compare);
    }
}

/* Loads each library under one name, and leaves the one before it loaded. */
FRAME static void replaced(void)
{
    void (*work[2])(double);
    for (int i = 0; i < 2; i++) {
        rename(paths[i], "library.so");
        work[i] = dlsym(dlopen(i ? ".//library.so" : "./library.so", RTLD_NOW), "work");
    }
    unlink("library.so");
    work[0](seconds);
    work[1](seconds);
}

FRAME static void from_memory(void)
{
    int fd = memfd_create("pathless", 0);
    sendfile(fd, open(paths[0], O_RDONLY), NULL, 1 << 30);
    char text[32];
    snprintf(text, sizeof text, "%f", seconds);
    fexecve(fd, (char *[]){"pathless", text, NULL}, environ);
}

FRAME static void *outliving(void *unused)
{
    usleep(20000);
    pthread_setname_np(pthread_self(), "before");
    void (*work)(double) = dlsym(dlopen(paths[0], RTLD_NOW), "work");
    work(seconds);
    pthread_setname_np(pthread_self(), "after");
    spin();
    return unused;
}

FRAME static void first_thread_ends(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, outliving, NULL);
    pthread_exit(NULL);
}

FRAME static void right(unsigned path, int depth);

FRAME static void left(unsigned path, int depth)
{
    if (depth)
        (path & 1 ? left : right)(path >> 1, depth - 1);
    for (int i = 0; !depth && i < 20000; i++)
        KEEP(i);
}

FRAME static void right(unsigned path, int depth)
{
    left(path, depth);
}

FRAME static void distinct_stacks(void)
{
    FOR_A_WHILE left(rand(), 30);
    spin();
}

FRAME static void on_the_beat(double until)
{
    for (struct timespec now;
         clock_gettime(CLOCK_MONOTONIC, &now) == 0 && now.tv_nsec % 1000000 < until;)
        continue;
}

FRAME static void off_the_beat(double from)
{
    for (struct timespec now;
         clock_gettime(CLOCK_MONOTONIC, &now) == 0 && now.tv_nsec % 1000000 >= from;)
        continue;
}

/* The first quarter of every millisecond. */
FRAME static void rhythm(void)
{
    FOR_A_WHILE on_the_beat(250000), off_the_beat(250000);
}

int main(int argc, char **argv)
{
#define SCENE(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
#ifdef __x86_64__
        SCENE(assembly),   SCENE(generated),
#endif
        SCENE(in_handler), SCENE(last_call),     SCENE(realigned),         SCENE(huge_frame),
        SCENE(tiny_leaf),  SCENE(many_mappings), SCENE(clock_loop),        SCENE(in_libc),
        SCENE(replaced),   SCENE(from_memory),   SCENE(first_thread_ends), SCENE(distinct_stacks),
        SCENE(rhythm)};
    seconds = atof(argv[2]);
    paths = argv + 3;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    }
}

/*
 * usage: jit map|dump|none SECONDS. A JIT that puts "made_a" and "made_b" at one address in turn,
 * runs them from for_a and for_b, and names them in a perf map or a jitdump.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../burn.h"

#define TURNS 4

/* A frame, and a loop that counts its argument down. */
#ifdef __aarch64__
static const uint32_t loop[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#else
static const uint8_t loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#endif

static char *code;
static int log_fd;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void put(const void *bytes, size_t size)
{
    if (write(log_fd, bytes, size) != (ssize_t)size)
        abort();
}

static void dump(const char *name)
{
    uint64_t start = (uintptr_t)code;
    uint64_t lines[] = {2 | 56ULL << 32, now(), start, 1, start, 42, 0};
    memcpy(&lines[6], "a.lang", 7);
    put(lines, sizeof lines);
    uint64_t size = 56 + strlen(name) + 1 + sizeof loop;
    uint64_t load[] = {size << 32, now(), getpid(), start, start, sizeof loop, 0};
    put(load, sizeof load);
    put(name, strlen(name) + 1);
    put(loop, sizeof loop);
}

INLINED void run(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        ((void (*)(long))code)(1000000);
}

FRAME void for_a(double seconds)
{
    run(seconds);
}

FRAME void for_b(double seconds)
{
    run(seconds);
}

int main(int argc, char **argv)
{
    int is_dump = strcmp(argv[1], "dump") == 0;
    char path[64];
    sprintf(path, is_dump ? "/tmp/jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    log_fd = open(strcmp(argv[1], "none") ? path : "/dev/null", O_RDWR | O_CREAT, 0600);
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);
    if (is_dump) {
        put((uint64_t[]){0x4a695444 | 1ULL << 32, 40, (uint64_t)getpid() << 32, now(), 0}, 40);
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, log_fd, 0);
    }
    for (int turn = 0; turn < TURNS; turn++) {
        const char *name = turn % 2 ? "made_b" : "made_a";
        /* The map always ends in half a line. */
        if (is_dump)
            dump(name);
        else
            dprintf(log_fd, "\n0x%lX %zx %s\r\n%lx 1", (long)code, sizeof loop, name, (long)code);
        (turn % 2 ? for_b : for_a)(atof(argv[2]) / TURNS);
    }
    usleep(is_dump * 300000); /* a container's /tmp ends with it, and cprof has yet to read on */
}

/* Brief, but passes through stubs, a realigned frame, inlined code and a signal handler. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

volatile long sink;

INLINE void innermost(long value)
{
    sink = value * 3; /* line: innermost */
}

INLINE void middle(long value)
{
    innermost(value + sink); /* line: middle */
    sink++;
}

FRAME void exported(long value)
{
    middle(value); /* line: exported */
    sink--;
}

FRAME static void hidden(int signal)
{
    for (int i = 0; i < signal; i++)
        exported(sink);
}

FRAME void realigned(size_t size, const char *text)
{
    _Alignas(64) char aligned[64];
    char varying[size];
    __asm__ volatile("" : : "r"(aligned), "r"(varying) : "memory");
    sink += strtol(text, NULL, 10) + (long)strlen(text);
}

int main(int argc, char **argv)
{
    signal(SIGUSR1, hidden);
    realigned(argc + 16, argv[0]);
    raise(SIGUSR1);
    return 0;
}

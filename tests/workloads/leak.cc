/* usage: leak MIB. Leaks that much in each of three ways, amid four times as much churn. */
#include <cstdlib>
#include <new>

#include "burn.h"

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

FRAME void leak_small()
{
    KEEP(malloc(1024));
}

FRAME void leak_grown()
{
    void *block = calloc(10, 10);
    KEEP(block);
    KEEP(realloc(block, 1024));
}

FRAME void leak_aligned()
{
    void *block = nullptr;
    KEEP(posix_memalign(&block, 64, 1024));
}

FRAME void churn()
{
    void *block = malloc(4096);
    KEEP(block);
    free(block);
}

int main(int argc, char **argv)
{
    for (long i = 0; i < atol(argv[1]) * 1024; i++) {
        leak_small();
        leak_grown();
        leak_aligned();
        churn();
    }
    try {
        KEEP(operator new(1UL << 60));
    } catch (const std::bad_alloc &) {
        puts("caught");
    }
}

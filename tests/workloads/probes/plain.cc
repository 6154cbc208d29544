/* A program that knows nothing of cprof, and throws through the functions that get probes. */
#include <stdexcept>
#include <sys/mman.h>

#include "../burn.h"

namespace shop
{
FRAME void begin_order(const char *item, int amount)
{
    if (amount < -1)
        throw std::runtime_error(item);
}

FRAME void end_order(long, long, long, long, long, long, long total)
{
    __asm__ volatile("");
}

FRAME void pack()
{
    burn(0.04);
}

FRAME void order(const char *item, int amount)
{
    begin_order(item, amount);
    pack();
    end_order(0, 0, 0, 0, 0, 0, 10 * amount);
}
} // namespace shop

int main()
{
    try {
        shop::order("failed", -2);
    } catch (const std::exception &error) {
        puts(error.what());
    }
    shop::order("tea", 3);
    shop::order((char *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), -1);
    return 7;
}

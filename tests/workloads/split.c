/* usage: split SECONDS. Spends its CPU 3:1 under two callers of one leaf, and prints the total. */
#include <stdlib.h>

#include "burn.h"

FRAME void leaf(double seconds)
{
    burn(seconds);
}

FRAME void three_parts(double part)
{
    leaf(3 * part);
}

FRAME void one_part(double part)
{
    leaf(part);
}

int main(int argc, char **argv)
{
    const double part = 0.0125;
    for (int rounds = atof(argv[1]) / (4 * part) + 0.5; rounds > 0; rounds--) {
        three_parts(part);
        one_part(part);
    }
    print_cpu_used();
}

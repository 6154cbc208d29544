/* usage: named SECONDS. Works in a function whose name is chosen with -DNAME. Also a library. */
#include <stdlib.h>

#include "burn.h"

FRAME static void NAME(double seconds)
{
    burn(seconds);
}

FRAME void work(double seconds)
{
    NAME(seconds);
}

int main(int argc, char **argv)
{
    work(atof(argv[1]));
}

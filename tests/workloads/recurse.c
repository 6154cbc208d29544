/* usage: recurse DEPTH SECONDS */
#include <stdlib.h>

#include "burn.h"

FRAME void bottom(double seconds)
{
    burn(seconds);
}

FRAME void descend(int depth, double seconds)
{
    if (depth > 1)
        descend(depth - 1, seconds);
    else
        bottom(seconds);
}

int main(int argc, char **argv)
{
    descend(atoi(argv[1]), atof(argv[2]));
}

/* Burns CPU for ever, with a marker after each millisecond. */
#include "burn.h"
#include "cprof.h"

int main(void)
{
    for (int count = 0;; count++) {
        burn(0.001);
        CPROF_MARK("tick", CPROF_INT("count", count));
    }
}

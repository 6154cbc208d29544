/* A shared library with labels and markers of its own. */
#include "../burn.h"
#include "cprof.h"

__attribute__((constructor)) static void on_load(void)
{
    CPROF_MARK("library loaded");
}

FRAME void in_library(double seconds, void (*call_back)(double))
{
    CPROF_LABEL("library");
    CPROF_MARK("in library");
    call_back(seconds);
}

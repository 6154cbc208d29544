/* Fires markers and allocates under a seccomp filter that kills for all but a few system calls. */
#include <seccomp.h>
#include <stdlib.h>
#include <unistd.h>

#include "cprof.h"

int main(void)
{
    free(malloc(1));
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    const int allowed[] = {SCMP_SYS(write), SCMP_SYS(exit_group), SCMP_SYS(brk)};
    for (int i = 0; i < 3; i++)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
    if (seccomp_load(filter) != 0)
        return 1;
    for (int i = 0; i < 100; i++) {
        CPROF_LABEL("label");
        CPROF_SPAN("span", CPROF_BACKTRACE());
        void *volatile block = malloc(5000);
        free(block);
    }
    _exit(write(1, "alive\n", 6));
}

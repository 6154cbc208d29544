#include "capture/perf.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open(struct perf_event_attr attributes, int cpu, GError **error)
{
    attributes.size = sizeof attributes;
    int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && (errno == EACCES || errno == EPERM)) {
        fail(error, "the kernel refuses perf events; cprof needs CAP_PERFMON, and CAP_SYS_ADMIN "
                    "where kernel.perf_event_paranoid is above 2");
        errno = EACCES;
    } else if (fd < 0) {
        fail_errno(error, "cannot open a perf event on CPU %d", cpu);
    }
    return fd;
}

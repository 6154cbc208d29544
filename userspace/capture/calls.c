#include "capture/calls.h"

#include <sys/syscall.h>

#include "calls.skel.h"
#include "capture/programs.h"

#define READ                                                                                       \
    {                                                                                              \
        "read", CALL_ON_DESCRIPTOR, true, "receive"                                                \
    }
#define WRITE                                                                                      \
    {                                                                                              \
        "write", CALL_ON_DESCRIPTOR, true, "send"                                                  \
    }
#define SYNC                                                                                       \
    {                                                                                              \
        "sync", CALL_ON_DESCRIPTOR                                                                 \
    }

const struct call_row call_rows[CALL_NUMBERS] = {
#ifdef SYS_open
    [SYS_open] = {"open", CALL_OPEN},
    [SYS_creat] = {"open", CALL_OPEN},
    [SYS_stat] = {"stat", CALL_ON_PATH},
    [SYS_lstat] = {"stat", CALL_ON_PATH},
#endif
    [SYS_openat] = {"open", CALL_OPEN_AT},
    [SYS_openat2] = {"open", CALL_OPEN_AT},
    [SYS_fstat] = {"stat", CALL_ON_DESCRIPTOR},
    [SYS_newfstatat] = {"stat", CALL_ON_PATH_AT},
    [SYS_statx] = {"stat", CALL_ON_PATH_AT},
    [SYS_read] = READ,
    [SYS_readv] = READ,
    [SYS_pread64] = READ,
    [SYS_preadv] = READ,
    [SYS_preadv2] = READ,
    [SYS_recvfrom] = READ,
    [SYS_recvmsg] = READ,
    [SYS_recvmmsg] = {"receive", CALL_ON_DESCRIPTOR},
    [SYS_write] = WRITE,
    [SYS_writev] = WRITE,
    [SYS_pwrite64] = WRITE,
    [SYS_pwritev] = WRITE,
    [SYS_pwritev2] = WRITE,
    [SYS_sendfile] = WRITE,
    [SYS_sendto] = WRITE,
    [SYS_sendmsg] = WRITE,
    [SYS_sendmmsg] = {"send", CALL_ON_DESCRIPTOR},
    [SYS_fsync] = SYNC,
    [SYS_fdatasync] = SYNC,
    [SYS_syncfs] = SYNC,
    [SYS_sync_file_range] = SYNC,
    [SYS_connect] = {"connect", CALL_CONNECT},
    [SYS_accept] = {"accept", CALL_ACCEPT},
    [SYS_accept4] = {"accept", CALL_ACCEPT},
};

struct calls_bpf *call_programs_new(struct capture *capture, const struct call_options *options,
                                    GError **error)
{
    struct calls_bpf *programs = calls_bpf__open();
    if (!programs) {
        programs_fail(error);
        return NULL;
    }
    for (int number = 0; number < CALL_NUMBERS; number++)
        programs->rodata->call_kinds[number] = call_rows[number].kind;
    programs->rodata->threshold = options->threshold;
    programs->rodata->wants_files = options->main_threads_files || options->all_files;
    programs->rodata->wants_other_threads_files = options->all_files;
    programs->rodata->wants_sockets = options->sockets;
    if (capture_load(capture, programs->obj, error) &&
        (calls_bpf__attach(programs) == 0 || programs_fail(error)))
        return programs;
    calls_bpf__destroy(programs);
    return NULL;
}

void call_programs_free(struct calls_bpf *programs)
{
    calls_bpf__destroy(programs);
}

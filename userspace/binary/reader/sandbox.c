#include "binary/reader/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#define NOBODY 65534
#define MAX_PRIVATE_MEMORY (UINT64_C(2) << 30)

#if defined(__aarch64__)
#define SECOND_ARGUMENT(context) ((context)->uc_mcontext.regs[1])
#define RESULT(context) ((context)->uc_mcontext.regs[0])
#else
#define SECOND_ARGUMENT(context) ((context)->uc_mcontext.gregs[REG_RSI])
#define RESULT(context) ((context)->uc_mcontext.gregs[REG_RAX])
#endif

/* A signal handler has no other way to its state. */
static struct {
    int (*open_file)(const char *path, void *context);
    void *context;
} redirect;

void sandbox_redirect_open(int (*open_file)(const char *path, void *context), void *context)
{
    redirect.open_file = open_file;
    redirect.context = context;
}

static void on_openat(int signal, siginfo_t *info, void *interrupted)
{
    ucontext_t *registers = interrupted;
    const char *path = (const char *)SECOND_ARGUMENT(registers);
    int fd = redirect.open_file ? redirect.open_file(path, redirect.context) : -1;
    RESULT(registers) = fd < 0 ? -ENOENT : fd;
}

static bool limit_memory(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(CPROF_FUZZING)
    return true; /* their shadow memory alone is terabytes */
#else
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, MAX_PRIVATE_MEMORY);
    return setrlimit(RLIMIT_DATA, &limit) == 0;
#endif
}

static bool drop_privileges(void)
{
    /* The user stays where it cannot change, and where the caller could not kill another's. */
    cap_t capabilities = cap_get_proc();
    cap_flag_value_t can_kill = CAP_CLEAR;
    cap_get_flag(capabilities, CAP_KILL, CAP_EFFECTIVE, &can_kill);
    bool failed = can_kill == CAP_SET &&
                  (setgroups(0, NULL) != 0 || setresgid(NOBODY, NOBODY, NOBODY) != 0 ||
                   setresuid(NOBODY, NOBODY, NOBODY) != 0) &&
                  errno != EPERM && errno != EINVAL;
    bool dropped = !failed && cap_clear(capabilities) == 0 && cap_set_proc(capabilities) == 0;
    cap_free(capabilities);
    return dropped;
}

/* Also sets no_new_privs. */
static bool filter_system_calls(void)
{
    static const int allowed[] = {
        SCMP_SYS(recvmsg),     SCMP_SYS(sendmsg),      SCMP_SYS(pread64),
        SCMP_SYS(close),       SCMP_SYS(brk),          SCMP_SYS(munmap),
        SCMP_SYS(mremap),      SCMP_SYS(madvise),      SCMP_SYS(futex),
        SCMP_SYS(exit_group),  SCMP_SYS(rt_sigreturn), SCMP_SYS(rt_sigprocmask),
        SCMP_SYS(lseek),       SCMP_SYS(fstat),        SCMP_SYS(restart_syscall),
        SCMP_SYS(sigaltstack),
    };
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int failure = filter ? 0 : -ENOMEM;
    for (size_t i = 0; !failure && i < G_N_ELEMENTS(allowed); i++)
        failure = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
    struct scmp_arg_cmp not_executable = SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0);
    struct scmp_arg_cmp on_descriptor = SCMP_A3(SCMP_CMP_EQ, AT_EMPTY_PATH);
    struct scmp_arg_cmp only_asks = SCMP_A1(SCMP_CMP_EQ, F_GETFD);
    failure =
        failure ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1, not_executable);
    failure =
        failure ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(newfstatat), 1, on_descriptor);
    failure = failure ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1, only_asks);
    failure = failure ?: seccomp_rule_add(filter, SCMP_ACT_TRAP, SCMP_SYS(openat), 0);
    failure = failure ?: seccomp_load(filter);
    seccomp_release(filter);
    errno = -failure;
    return !failure;
}

bool sandbox_enter(GError **error)
{
    if (!limit_memory())
        return fail_errno(error, "cannot limit the reader's memory");
    if (!drop_privileges())
        return fail_errno(error, "cannot drop the reader's privileges");
    /* A change of user resets both. Had the caller died already, its socket would say so. */
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_openat, .sa_flags = SA_SIGINFO}, NULL);
    return filter_system_calls() || fail_errno(error, "cannot give the reader a seccomp filter");
}

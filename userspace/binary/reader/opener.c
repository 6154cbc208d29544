#include "binary/reader/opener.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/fd.h"
#include "binary/reader/child.h"
#include "binary/reader/wire.h"

enum {
    OPEN_AGAIN,
    OPEN_PATH,
    OPEN_JIT_LOG,
};

static int refuse(void)
{
    errno = ENOEXEC;
    return -1;
}

/* Opening a device, or reading one of the kernel's own files, can have effects. */
static int open_for_reading(int fd, bool is_log)
{
    struct stat status;
    struct statfs system;
    if (fstat(fd, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode) ||
        (is_log ? status.st_nlink > 1 : status.st_size < (off_t)sizeof(Elf32_Ehdr)))
        return refuse();
    if (fstatfs(fd, &system) == 0 &&
        (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC))
        return refuse();

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    auto_fd int file = open(path, O_RDONLY | O_NONBLOCK);
    char magic[SELFMAG] = "";
    if (file < 0 || pread(file, magic, SELFMAG, 0) < 0)
        return -1;
    return is_log || memcmp(magic, ELFMAG, SELFMAG) == 0 ? g_steal_fd(&file) : refuse();
}

static int open_path(int root_fd, const char *path, bool is_log)
{
    if (is_log &&
        !g_regex_match_simple("/(perf-\\d+\\.map|jit-\\d+\\.dump)\\z", path, G_REGEX_RAW, 0))
        return refuse();
    struct open_how how = {
        .flags = O_PATH | (is_log ? O_NOFOLLOW : 0),
        .resolve = RESOLVE_NO_MAGICLINKS | (root_fd >= 0 ? RESOLVE_IN_ROOT : 0),
    };
    /* A rename or mount anywhere on the host interrupts a confined walk through "..". */
    auto_fd int fd = -1;
    int attempts = 8;
    do
        fd = (int)syscall(SYS_openat2, root_fd >= 0 ? root_fd : AT_FDCWD, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN && --attempts);
    return fd < 0 ? -1 : open_for_reading(fd, is_log);
}

static bool serve_one(const struct wire *wire)
{
    auto_message request = MESSAGE();
    if (!wire_receive(wire, &request))
        return false;
    auto_message reply = MESSAGE();
    reply.fds[0] = request.kind == OPEN_AGAIN
                       ? open_for_reading(request.fds[0], false)
                       : open_path(request.fds[0], request.body, request.kind == OPEN_JIT_LOG);
    reply.value = errno;
    return wire_send(wire, &reply);
}

pid_t opener_start(int *socket)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return -1;
    /* As the caller's own child it is killed and reaped like the parser, and leaves no orphan. */
    pid_t pid = (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
    if (pid != 0) {
        fd_clear(&ends[1]);
        *socket = ends[0];
        return pid;
    }
    close(ends[0]);
    close(CHILD_SOCKET);
    prctl(PR_SET_NAME, "cprof-opener");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (serve_one(&(struct wire){ends[1], true, WIRE_NO_DEADLINE}))
        continue;
    _exit(0);
}

static int ask(int socket, uint32_t kind, int fd, const char *path)
{
    struct wire wire = {socket, true, WIRE_NO_DEADLINE};
    struct message request = {kind, .fds = {fd, -1}, .body = (char *)path, .size = strlen(path)};
    auto_message reply = MESSAGE();
    /* Without an opener every file would seem unreadable. The caller starts both afresh. */
    if (!wire_send(&wire, &request) || !wire_receive(&wire, &reply))
        _exit(1);
    errno = (int)reply.value;
    return g_steal_fd(&reply.fds[0]);
}

int opener_reopen(int socket, int fd)
{
    return ask(socket, OPEN_AGAIN, fd, "");
}

int opener_open(int socket, int root_fd, const char *path)
{
    return ask(socket, OPEN_PATH, root_fd, path);
}

int opener_open_jit_log(int socket, int root_fd, const char *path)
{
    return ask(socket, OPEN_JIT_LOG, root_fd, path);
}

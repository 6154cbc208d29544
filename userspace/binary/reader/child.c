#include "binary/reader/child.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "binary/reader/request.h"

#define OWN_PROGRAM "/proc/self/exe"
#define START_TIMEOUT (10 * SECOND)
#define EXIT_TIMEOUT (200 * MILLISECOND)

void child_init(struct child *child)
{
    *child = (struct child){.socket = -1, .dying = g_array_new(FALSE, FALSE, sizeof(pid_t))};
}

static int64_t cpu_of(pid_t pid)
{
    clockid_t clock;
    return pid > 0 && clock_getcpuclockid(pid, &clock) == 0 ? clock_read(clock) : 0;
}

static void reap(struct child *child)
{
    for (guint i = child->dying->len; i-- > 0;)
        if (waitpid(g_array_index(child->dying, pid_t, i), NULL, WNOHANG) != 0)
            g_array_remove_index_fast(child->dying, i);
}

static void kill_process(struct child *child, pid_t *pid)
{
    if (*pid <= 0)
        return;
    child->past_cpu += cpu_of(*pid);
    kill(*pid, SIGKILL);
    g_array_append_val(child->dying, *pid);
    *pid = 0;
}

void child_kill(struct child *child)
{
    kill_process(child, &child->parser);
    kill_process(child, &child->opener);
    fd_clear(&child->socket);
}

int64_t child_cpu(struct child *child)
{
    reap(child);
    return child->past_cpu + cpu_of(child->parser) + cpu_of(child->opener);
}

static bool is_runnable(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *stat = text_read_file(path);
    return stat && g_str_has_prefix(strrchr(stat, ')') ?: "", ") R");
}

bool child_is_working(struct child *child)
{
    /* In this order, so that a process that runs between the two looks is seen by the second. */
    bool runnable = is_runnable(child->parser) || is_runnable(child->opener);
    int64_t before = child->last_seen_cpu;
    child->last_seen_cpu = child_cpu(child);
    return runnable || child->last_seen_cpu != before;
}

void child_clear(struct child *child)
{
    child_kill(child);
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + EXIT_TIMEOUT;
    for (; child->dying->len && clock_read(CLOCK_MONOTONIC) < deadline; reap(child))
        g_usleep(500);
    g_array_unref(child->dying);
}

/* A process is named after the path that it was started by, and "exe" would tell nobody whose it
 * is. */
static char *own_program(void)
{
    g_autofree char *path = g_file_read_link(OWN_PROGRAM, NULL);
    struct stat named, running;
    bool is_in_place = path && stat(path, &named) == 0 && stat(OWN_PROGRAM, &running) == 0 &&
                       named.st_dev == running.st_dev && named.st_ino == running.st_ino;
    return is_in_place ? g_steal_pointer(&path) : g_strdup(OWN_PROGRAM);
}

/* In a session of its own, out of the terminal's reach, and without the environment's secrets. */
static bool spawn(pid_t *pid, int socket, char *const *debug_dirs)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, "cprof");
    g_ptr_array_add(arguments, CHILD_ARGUMENT);
    for (; debug_dirs && *debug_dirs; debug_dirs++)
        g_ptr_array_add(arguments, *debug_dirs);
    g_ptr_array_add(arguments, NULL);

    const char *libraries = g_getenv("LD_LIBRARY_PATH");
    g_autofree char *setting = libraries ? g_strconcat("LD_LIBRARY_PATH=", libraries, NULL) : NULL;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, CHILD_SOCKET);
    posix_spawn_file_actions_addclosefrom_np(&actions, CHILD_SOCKET + 1);
    for (int fd = 0; fd < CHILD_SOCKET; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    g_autofree char *program = own_program();
    int cause = posix_spawn(pid, program, &actions, &attributes, (char **)arguments->pdata,
                            (char *[]){setting, NULL});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = cause;
    return cause == 0;
}

bool child_start(struct child *child, char *const *debug_dirs, GError **error)
{
    reap(child);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot make a socket for the reader");
    child->socket = ends[0];
    bool spawned = spawn(&child->parser, ends[1], debug_dirs);
    fd_clear(&ends[1]);

    /* The greeting comes before any file is read, so it can be trusted. */
    struct wire wire = {child->socket, .deadline = clock_read(CLOCK_MONOTONIC) + START_TIMEOUT};
    auto_message greeting = MESSAGE();
    if (!spawned || !wire_receive(&wire, &greeting)) {
        fail_errno(error, "cannot start the reader");
    } else {
        child->opener = (pid_t)greeting.value;
        if (greeting.kind == REPLY_READY)
            return true;
        fail(error, "%s", (char *)greeting.body);
    }
    child_kill(child);
    return false;
}

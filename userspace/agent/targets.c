#include "agent/targets.h"

#include <sys/epoll.h>
#include <sys/syscall.h>

#include "base/array.h"
#include "base/fd.h"
#include "process/procfs.h"

static bool watch_process(struct targets *targets, uint32_t pid, GError **error)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return fail_errno(error, "cannot watch pid %u", pid);
    g_array_append_val(targets->pid_fds, fd);
    g_array_append_val(targets->pids, pid);
    targets->living++;
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT};
    return epoll_ctl(targets->ended_fd, EPOLL_CTL_ADD, fd, &event) == 0 ||
           fail_errno(error, "cannot watch pid %u", pid);
}

static bool watch_named_pid(struct targets *targets, const char *text, GError **error)
{
    guint64 id = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &id, NULL))
        return fail_usage(
            error, "--pid: '%s' is not a process id; to choose by name, use --all --comm NAME",
            text);
    /* Tools such as top show thread ids where pids stand. */
    uint32_t pid = procfs_status_number(id, "Tgid");
    if (!pid)
        return fail(
            error, "there is no process with pid %s; 'ps -e' lists those that cprof can see", text);
    return watch_process(targets, pid, error);
}

bool targets_open(struct targets *targets, const struct config *config,
                  const struct command *command, GError **error)
{
    *targets = (struct targets){
        .pids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .pid_fds = g_array_new(FALSE, FALSE, sizeof(int)),
        .ended_fd = epoll_create1(EPOLL_CLOEXEC),
    };
    for (char **pid = config->pids; pid && *pid; pid++) {
        if (!watch_named_pid(targets, *pid, error))
            return false;
    }
    if (config->cgroup)
        return (targets->cgroup_folder = target_find_cgroup(config->cgroup, error)) != NULL;
    return !command || watch_process(targets, command->pid, error);
}

void targets_close(struct targets *targets)
{
    if (!targets->pids)
        return;
    ARRAY_FOREACH (int, fd, targets->pid_fds)
        fd_clear(fd);
    g_array_unref(targets->pid_fds);
    g_array_unref(targets->pids);
    fd_clear(&targets->ended_fd);
    g_free(targets->cgroup_folder);
}

void targets_enrol(const struct targets *targets, struct capture *capture)
{
    ARRAY_FOREACH (const uint32_t, pid, targets->pids)
        capture_add_pid(capture, *pid);
}

void targets_enrol_descendants(struct capture *capture)
{
    struct kinship {
        uint32_t pid;
        uint32_t parent_pid;
    };
    g_autoptr(GArray) pids = procfs_list("/proc");
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(struct kinship));
    ARRAY_FOREACH (const uint32_t, pid, pids) {
        struct procfs_stat stat;
        if (*pid != (uint32_t)getpid() && procfs_read_stat(*pid, &stat))
            g_array_append_vals(others, &(struct kinship){*pid, stat.parent_pid}, 1);
    }
    /* Pids wrap around, so a child can come before its parent. */
    for (bool found = true; found;) {
        found = false;
        ARRAY_FOREACH (const struct kinship, other, others) {
            if (!capture_may_sample(capture, other->pid) &&
                capture_may_sample(capture, other->parent_pid)) {
                capture_add_pid(capture, other->pid);
                found = true;
            }
        }
    }
}

bool targets_are_gone(struct targets *targets)
{
    if (targets->cgroup_folder)
        return access(targets->cgroup_folder, F_OK) != 0;
    struct epoll_event event;
    while (targets->living && epoll_wait(targets->ended_fd, &event, 1, 0) == 1)
        targets->living--;
    return targets->pids->len && !targets->living;
}

char *targets_describe(const struct config *config)
{
    if (config->command)
        return g_strdup(config->command[0]);
    if (config->cgroup)
        return g_strconcat("cgroup ", config->cgroup, NULL);
    if (!config->pids)
        return g_strdup("all processes");
    g_autofree char *pids = g_strjoinv(",", config->pids);
    return g_strconcat("pid ", pids, NULL);
}

#include "agent/command.h"

#include <grp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/fd.h"

#define SIGNAL_STATUS_BASE 128

static bool become(const struct file_owner *user)
{
    const struct passwd *account = getpwuid(user->uid);
    if (account) {
        setenv("HOME", account->pw_dir, 1);
        setenv("USER", account->pw_name, 1);
        setenv("LOGNAME", account->pw_name, 1);
    }
    return (account ? initgroups(account->pw_name, user->gid) : setgroups(0, NULL)) == 0 &&
           setgid(user->gid) == 0 && setuid(user->uid) == 0;
}

/* Tells the parent of a failure by sending errno. A successful exec closes the channel instead. */
G_GNUC_NORETURN static void run_child(char **arguments, const struct file_owner *user,
                                      const sigset_t *mask, int channel)
{
    char go = 0;
    bool is_ready = !user || become(user);
    int cause = errno;
    if (read(channel, &go, 1) == 1) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        if (is_ready && execvp(arguments[0], arguments) != 0)
            cause = errno;
        send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

bool command_prepare(struct command *command, char **arguments, const struct file_owner *user,
                     const sigset_t *mask, GError **error)
{
    g_autofree char *path = g_find_program_in_path(arguments[0]);
    if (!path) {
        g_set_error(error, CPROF_ERROR, ERROR_NO_PROGRAM,
                    "cannot run '%s': no such program%s; give its path", arguments[0],
                    user && !strchr(arguments[0], '/') ? " in sudo's PATH" : "");
        return false;
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start '%s'", arguments[0]);
    auto_fd int own_end = ends[0];
    auto_fd int child_end = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return fail_errno(error, "cannot start '%s'", arguments[0]);
    if (pid == 0) {
        close(own_end);
        run_child(arguments, user, mask, child_end);
    }
    *command = (struct command){pid, g_steal_fd(&own_end), arguments[0]};
    return true;
}

/* Between a fork and an exec in a program with threads, little more than this is safe. */
static void become_briefly(void *owner)
{
    const struct file_owner *user = owner;
    if (user && (setgroups(0, NULL) != 0 || setgid(user->gid) != 0 || setuid(user->uid) != 0))
        _exit(EXIT_FAILURE);
}

char **command_libraries(const char *linker, const char *program, const struct file_owner *user)
{
    g_autofree char *path = realpath(program, NULL);
    const char *arguments[] = {linker, "--list", path, NULL};
    g_autofree char *listing = NULL;
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_STDERR_TO_DEV_NULL, become_briefly,
                 (void *)user, &listing, NULL, NULL, NULL);
    /* A line reads "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
    g_auto(GStrv) lines = g_strsplit(listing ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        char *address = strrchr(*line, '(');
        char *arrow = strstr(*line, " => ");
        if (address) {
            *address = '\0';
            g_strv_builder_add(paths, g_strstrip(arrow ? arrow + strlen(" =>") : *line));
        }
    }
    return g_strv_builder_end(paths);
}

bool command_release(struct command *command, GError **error)
{
    int cause = 0;
    if (send(command->channel, "", 1, MSG_NOSIGNAL) == 1 &&
        recv(command->channel, &cause, sizeof cause, MSG_WAITALL) == 0)
        return true;
    errno = cause ? cause : errno;
    return fail_errno(error, "cannot run '%s'", command->name);
}

int command_wait(struct command *command)
{
    int status = 0;
    fd_clear(&command->channel);
    waitpid(command->pid, &status, 0);
    command->pid = 0;
    return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

#include "agent/control_socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/fd.h"
#include "base/path.h"

#define MESSAGE_SIZE_MAX 65536
#define ANSWER_SECONDS 60

/* A socket's path may be only 107 bytes long, and the folder's may be longer. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" CONTROL_SOCKET_NAME,
             folder);
    return address;
}

static void hand_over(const struct folder *folder)
{
    auto_fd int fd = openat(folder->fd, CONTROL_SOCKET_NAME, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_nlink == 1 &&
        status.st_uid != folder->owner.uid)
        (void)!fchownat(fd, "", folder->owner.uid, folder->owner.gid, AT_EMPTY_PATH);
}

int control_socket_listen(const struct folder *folder, GError **error)
{
    auto_fd int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = address_in(folder->fd);
    struct stat old;
    if (fstatat(folder->fd, CONTROL_SOCKET_NAME, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISSOCK(old.st_mode))
        unlinkat(folder->fd, CONTROL_SOCKET_NAME, 0);
    /* The file takes the mode that the socket has when it is bound. */
    if (fchmod(fd, 0600) != 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0) {
        fail_errno(error, "cannot make a socket in %s", folder->path);
        return -1;
    }
    hand_over(folder);
    return g_steal_fd(&fd);
}

int control_socket_accept(int listener, const struct file_owner *owner)
{
    auto_fd int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct ucred peer;
    bool is_trusted =
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        path_is_trusted(&(struct stat){.st_uid = peer.uid}, owner);
    return is_trusted ? g_steal_fd(&fd) : -1;
}

int control_socket_connect(const char *data, GError **error)
{
    auto_fd int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct timeval patience = {ANSWER_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    auto_fd int folder = open(data, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = address_in(folder);
    if (folder >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return g_steal_fd(&fd);
    if (errno == ENOENT || errno == ECONNREFUSED)
        fail(error, "no cprof is recording into %s; name its folder with --data", data);
    else
        fail_errno(error, "cannot reach the recorder of %s", data);
    return -1;
}

void control_socket_send(int fd, const json_t *message)
{
    g_autofree char *text = json_dumps(message, JSON_COMPACT);
    if (text)
        send(fd, text, strlen(text), MSG_NOSIGNAL);
}

json_t *control_socket_receive(int fd)
{
    g_autofree char *text = g_malloc(MESSAGE_SIZE_MAX);
    ssize_t size = recv(fd, text, MESSAGE_SIZE_MAX, 0);
    return size > 0 ? json_loadb(text, size, 0, NULL) : NULL;
}

#include "binary/reader/wire.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/fd.h"

struct header {
    uint64_t value;
    uint32_t size;
    uint16_t kind;
    uint8_t has_fd[2];
};

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(2 * sizeof(int))];
};

void message_clear(struct message *message)
{
    fd_clear(&message->fds[0]);
    fd_clear(&message->fds[1]);
    g_clear_pointer(&message->body, g_free);
}

/* Looks once more after the deadline, since it may be this process that was held up. */
static bool wait_for(const struct wire *wire, short events)
{
    for (int64_t deadline = wire->deadline;;) {
        int64_t left = MAX(deadline - clock_read(CLOCK_MONOTONIC), 0);
        struct pollfd watch = {.fd = wire->socket, .events = events};
        int ready = ppoll(&watch, 1, &(struct timespec){left / SECOND, left % SECOND}, NULL);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return false;
        if (ready == 0 && wire->extend)
            deadline = wire->extend(wire->context);
        if (ready == 0 && left == 0 && deadline <= clock_read(CLOCK_MONOTONIC)) {
            errno = ETIMEDOUT;
            return false;
        }
    }
}

static void advance(struct msghdr *parts, size_t size)
{
    for (; parts->msg_iovlen && size >= parts->msg_iov->iov_len; parts->msg_iovlen--)
        size -= parts->msg_iov++->iov_len;
    if (parts->msg_iovlen) {
        parts->msg_iov->iov_base = (char *)parts->msg_iov->iov_base + size;
        parts->msg_iov->iov_len -= size;
    }
    parts->msg_control = NULL;
    parts->msg_controllen = 0;
}

static bool transfer(const struct wire *wire, struct msghdr parts, short direction)
{
    int flags = wire->deadline == WIRE_NO_DEADLINE ? 0 : MSG_DONTWAIT;
    while (parts.msg_iovlen) {
        ssize_t done = direction == POLLOUT ? sendmsg(wire->socket, &parts, flags | MSG_NOSIGNAL)
                                            : recvmsg(wire->socket, &parts, flags);
        if (done == 0)
            errno = EPIPE;
        if (done > 0)
            advance(&parts, done);
        else if (errno != EINTR && (errno != EAGAIN || !wait_for(wire, direction)))
            return false;
    }
    return true;
}

bool wire_send(const struct wire *wire, const struct message *message)
{
    struct header header = {.value = message->value, .size = message->size, .kind = message->kind};
    struct iovec vector[] = {{&header, sizeof header}, {message->body, message->size}};
    struct msghdr parts = {.msg_iov = vector, .msg_iovlen = 2};

    union control control = {.space = {0}};
    size_t fds_size = 0;
    for (int i = 0; i < 2; i++) {
        header.has_fd[i] = message->fds[i] >= 0;
        if (header.has_fd[i]) {
            memcpy(control.space + CMSG_LEN(fds_size), &message->fds[i], sizeof(int));
            fds_size += sizeof(int);
        }
    }
    if (fds_size) {
        control.header.cmsg_len = CMSG_LEN(fds_size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        parts.msg_control = &control;
        parts.msg_controllen = CMSG_SPACE(fds_size);
    }
    return transfer(wire, parts, POLLOUT);
}

static bool receive_bytes(const struct wire *wire, void *bytes, size_t size, union control *control)
{
    struct msghdr parts = {
        .msg_iov = &(struct iovec){bytes, size},
        .msg_iovlen = size > 0,
        .msg_control = control,
        .msg_controllen = control ? sizeof *control : 0,
    };
    return transfer(wire, parts, POLLIN);
}

bool wire_receive(const struct wire *wire, struct message *message)
{
    *message = MESSAGE();
    struct header header = {0};
    union control control = {.space = {0}};
    if (!receive_bytes(wire, &header, sizeof header, wire->takes_fds ? &control : NULL))
        return false;

    size_t fds_size = 0;
    for (int i = 0; i < 2; i++) {
        if (header.has_fd[i] && control.header.cmsg_len > CMSG_LEN(fds_size)) {
            memcpy(&message->fds[i], control.space + CMSG_LEN(fds_size), sizeof(int));
            fds_size += sizeof(int);
        }
    }
    if (header.size > WIRE_MAX_BODY) {
        errno = EMSGSIZE;
        return false;
    }
    message->kind = header.kind;
    message->value = header.value;
    message->size = header.size;
    message->body = g_malloc(message->size + 1);
    ((char *)message->body)[message->size] = '\0';
    return receive_bytes(wire, message->body, message->size, NULL);
}

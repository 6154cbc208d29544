#include "base/listener.h"

#include <netdb.h>
#include <stdint.h>

#include "base/fd.h"

#define BACKLOG 64

static int bind_to(const struct addrinfo *place)
{
    auto_fd int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (place->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    return bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0
               ? g_steal_fd(&fd)
               : -1;
}

static int open_on(const char *host, const char *port, const char *address, GError **error)
{
    struct addrinfo *places = NULL;
    int failure = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (failure) {
        fail(error, "cannot listen on %s: %s", address, gai_strerror(failure));
        return -1;
    }
    int fd = bind_to(places);
    for (struct addrinfo *place = places->ai_next; fd < 0 && errno != EADDRINUSE && place;
         place = place->ai_next)
        fd = bind_to(place);
    if (fd < 0)
        fail_errno(error, "cannot listen on %s", address);
    freeaddrinfo(places);
    return fd;
}

int listener_open(const char *address, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(address));
    char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL)) {
        fail_usage(error, "'%s' is no address to listen on; write it like 127.0.0.1:9464", address);
        return -1;
    }
    if (!colon)
        return open_on("127.0.0.1", port, address, error);
    if (colon == text) {
        /* One IPv6 socket serves both families, where the host has IPv6. */
        int fd = open_on("::", port, address, NULL);
        return fd >= 0 ? fd : open_on("0.0.0.0", port, address, error);
    }
    bool has_brackets = text[0] == '[' && colon[-1] == ']';
    colon[-has_brackets] = '\0';
    return open_on(text + has_brackets, port, address, error);
}

char *listener_address(int listener)
{
    struct sockaddr_storage place = {0};
    socklen_t size = sizeof place;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&place, &size);
    getnameinfo((struct sockaddr *)&place, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(place.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

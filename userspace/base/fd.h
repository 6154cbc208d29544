/* File descriptors that close when their scope ends, unless handed over with g_steal_fd. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <unistd.h>

static inline void fd_clear(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

#define auto_fd __attribute__((cleanup(fd_clear)))

/* Listening TCP sockets, from addresses as people write them. */
#pragma once

#include "base/error.h"

/* HOST:PORT, [IPV6]:PORT, :PORT for every interface, or PORT for loopback. Returns -1 on failure.
 */
int listener_open(const char *address, GError **error);
/* HOST:PORT in numbers. */
char *listener_address(int listener);

#pragma once

#include <glib.h>

/* Holds a GMutex until the scope ends. */
#define LOCK(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)

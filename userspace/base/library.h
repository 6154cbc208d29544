/*
 * A library that is loaded when it is first needed. Those that speak TLS bring megabytes with them,
 * which a run that makes no connection should not hold.
 *
 *     #define FUNCTIONS(X) X(foo_open) X(foo_close)
 *     DEFINE_LIBRARY(foo, "libfoo.so.1", FUNCTIONS)
 *
 * Once foo_load(error) has succeeded, call foo.foo_open(...).
 */
#pragma once

#include "base/error.h"

/* Fills `functions`, one pointer for each of `names`, which end in NULL. */
bool library_load(const char *file, const char *const *names, void *functions, GError **error);

#define LIBRARY_POINTER(name) __typeof__(name) *(name);
#define LIBRARY_NAME(name) #name,

#define DEFINE_LIBRARY(library, file, FUNCTIONS)                                                   \
    static struct {                                                                                \
        FUNCTIONS(LIBRARY_POINTER)                                                                 \
    }(library);                                                                                    \
    static bool library##_load(GError **error)                                                     \
    {                                                                                              \
        static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};                         \
        return library_load(file, names, &(library), error);                                       \
    }

/*
 * g_autoptr for our own types, which have no typedef: after DEFINE_AUTO(profile), the variable in
 * `AUTO(profile) window = ...` goes to profile_free when its scope ends, unless it was handed over
 * with g_steal_pointer.
 */
#pragma once

#define DEFINE_AUTO(type)                                                                          \
    static inline void type##_free_at_scope_end(struct type **pointer)                             \
    {                                                                                              \
        if (*pointer)                                                                              \
            type##_free(*pointer);                                                                 \
    }

#define AUTO(type) __attribute__((cleanup(type##_free_at_scope_end))) struct type *

/* Typed walks over a GArray. */
#pragma once

#include <glib.h>

#define ARRAY_FOREACH(type, item, array)                                                           \
    for (type *item = (type *)(void *)(array)->data;                                               \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)

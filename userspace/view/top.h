/* The live screen of `cprof top`. Without a terminal, it prints one table after another. */
#pragma once

#include "profile/filter.h"

struct top;

/* Borrows the filter. Keys are read from GLib's default main context; "q" raises SIGINT. */
struct top *top_new(const struct filter *filter);
void top_free(struct top *top);
DEFINE_AUTO(top)

/* Shows a window. Any thread may call it. */
void top_show(void *context, const struct profile *window);

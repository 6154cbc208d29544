/* What events can be filtered and grouped by. */
#pragma once

#include "profile/profile.h"

/* Stands for the value of what has none. */
#define FACET_NONE "[none]"

enum facet_kind {
    FACET_PROCESS,
    FACET_PID,
    FACET_HOST,
    FACET_RUN,
    FACET_CONTAINER,
    FACET_THREAD,
    FACET_TID,
    FACET_LABEL, /* the innermost */
    FACET_PROCESS_TAG,
    FACET_TAG, /* of the sample, or else of its process */
};

struct facet {
    enum facet_kind kind;
    const char *name; /* of a tag, its key */
};

/* Whose event it is. Any of these may be NONE. */
struct subject {
    uint32_t process;
    uint32_t thread;
    uint32_t tags;
    uint32_t label; /* text */
};

/* Room for a value that is a number. */
struct facet_buffer {
    char text[16];
};

/* A name that is no other facet's, or that follows "tag:", is a tag's key. `name` is borrowed. */
struct facet facet_find(const char *name);

/* Whether all events of a process have the same value. */
bool facet_is_of_process(struct facet facet);

/* NULL if the subject has no such value. */
const char *facet_value(struct facet facet, const struct profile *profile, struct subject subject,
                        struct facet_buffer *buffer);

/* For each stack, the text of its innermost label. */
uint32_t *facet_labels(const struct profile *profile);

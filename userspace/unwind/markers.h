/* Adding markers and counter readings to the window being filled. Times are monotonic. */
#pragma once

#include "unwind/window.h"

struct marker_field {
    const char *key;
    enum field_format format;
    const char *text; /* for the formats that hold text */
    int64_t number;   /* for the others; a FIELD_TIME is monotonic too */
};

struct marker_entry {
    const char *name;
    const char *category; /* or NULL, as is the next */
    const char *subcategory;
    uint32_t places; /* enum marker_place bits */
    enum marker_phase phase;
    int64_t start;
    int64_t end;
    uint64_t pair;
    const struct marker_field *fields;
    size_t field_count;
};

/* Returns the marker's row, whose stack the caller may fill. */
uint32_t window_add_marker(struct window *window, struct live_thread *thread,
                           const struct marker_entry *entry);

/* With a NULL process it is the host's. */
void window_add_reading(struct window *window, struct live_process *process, const char *name,
                        enum counter_unit unit, int64_t time, int64_t level);

/* NONE for a NULL or empty name. */
uint32_t window_category(struct window *window, const char *name, const char *subcategory);

#include "unwind/markers.h"

uint32_t window_category(struct window *window, const char *name, const char *subcategory)
{
    struct profile *profile = window->profile;
    if (!name || !*name)
        return NONE;
    struct category row = {profile_intern(profile, name), profile_intern(profile, subcategory)};
    return table_intern(&profile->categories, &row);
}

uint32_t window_add_marker(struct window *window, struct live_thread *thread,
                           const struct marker_entry *entry)
{
    struct profile *profile = window->profile;
    struct marker_type type = {
        .name = profile_intern(profile, entry->name),
        .category = window_category(window, entry->category, entry->subcategory),
        .places = entry->places,
    };
    struct marker marker = {
        .start = window_unix_time(window, entry->start),
        .end = window_unix_time(window, entry->end),
        .pair = entry->pair,
        .thread = window_thread(window, thread),
        .phase = entry->phase,
        .values = entry->field_count ? profile->values.count : NONE,
    };
    for (size_t i = 0; i < entry->field_count; i++) {
        const struct marker_field *given = &entry->fields[i];
        struct field field = {type.fields, profile_intern(profile, given->key), given->format};
        type.fields = table_intern(&profile->fields, &field);
        struct value value = {given->format == FIELD_TIME ? window_unix_time(window, given->number)
                                                          : given->number,
                              profile_intern(profile, given->text)};
        table_append(&profile->values, &value);
    }
    marker.marker_type = table_intern(&profile->marker_types, &type);
    return table_append(&profile->markers, &marker);
}

void window_add_reading(struct window *window, struct live_process *process, const char *name,
                        enum counter_unit unit, int64_t time, int64_t level)
{
    struct profile *profile = window->profile;
    struct counter counter = {process ? window_process(window, process) : NONE,
                              profile_intern(profile, name), unit};
    struct reading reading = {window_event_time(window, time), level,
                              table_intern(&profile->counters, &counter)};
    table_append(&profile->readings, &reading);
}

#include "export/dictionary.h"

#include "export/format.h"

#define KERNEL_PATH "[kernel]"
#define USUAL_DEPTH 64

/* What a function and a stack of the profile became. */
struct known_function {
    uint32_t function;
    uint32_t mapping;
};

struct known_stack {
    uint32_t id;
    /* key ends */
    uint32_t location;
    uint32_t caller; /* the stack that is left without the location's frames */
};

#define INIT_TABLE(table, type, key_size) table_init(table, sizeof(struct type), key_size)

struct dictionary *dictionary_new(const struct profile *profile)
{
    struct dictionary *new = g_new0(struct dictionary, 1);
    new->profile = profile;
    new->path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    strings_init(&new->strings);
    INIT_TABLE(&new->mappings, dictionary_mapping, KEY_BEFORE(dictionary_mapping, last_address));
    INIT_TABLE(&new->functions, dictionary_function, KEY_WHOLE(dictionary_function));
    INIT_TABLE(&new->lines, dictionary_line, KEY_WHOLE(dictionary_line));
    INIT_TABLE(&new->locations, dictionary_location, KEY_WHOLE(dictionary_location));
    new->of_function = g_new0(struct known_function, profile->functions.count);
    new->of_frame = g_new0(uint32_t, profile->frames.count);
    INIT_TABLE(&new->known_stacks, known_stack, KEY_BEFORE(known_stack, location));
    return new;
}

void dictionary_free(struct dictionary *dictionary)
{
    strings_clear(&dictionary->strings);
    table_clear(&dictionary->mappings);
    table_clear(&dictionary->functions);
    table_clear(&dictionary->lines);
    table_clear(&dictionary->locations);
    g_free(dictionary->of_function);
    g_free(dictionary->of_frame);
    table_clear(&dictionary->known_stacks);
    g_array_unref(dictionary->path);
    g_free(dictionary);
}

static uint32_t copy_text(struct dictionary *dictionary, uint32_t text)
{
    return dictionary_text(dictionary, profile_text(dictionary->profile, text));
}

static uint32_t add_mapping(struct dictionary *dictionary, const struct function *function)
{
    const struct library *library = &profile_libraries(dictionary->profile)[function->library];
    struct dictionary_mapping mapping = {copy_text(dictionary, library->path ?: library->name),
                                         copy_text(dictionary, library->build_id)};
    if (mapping.path == NONE && function->kind == FUNCTION_KERNEL)
        mapping.path = dictionary_text(dictionary, KERNEL_PATH);
    return mapping.path != NONE ? table_intern(&dictionary->mappings, &mapping) : NONE;
}

static struct known_function add_function(struct dictionary *dictionary, uint32_t id)
{
    struct known_function *known = &dictionary->of_function[id];
    if (known->function == NONE) {
        const struct function *function = &profile_functions(dictionary->profile)[id];
        struct dictionary_function row = {
            dictionary_text(dictionary, export_name(dictionary->profile, function->name)),
            copy_text(dictionary, function->file), function->line};
        known->function = table_intern(&dictionary->functions, &row);
        known->mapping = add_mapping(dictionary, function);
    }
    return *known;
}

static bool is_inlined_into(const struct frame *frame, const struct frame *caller)
{
    return frame->inline_depth && frame->inline_depth - 1 == caller->inline_depth &&
           frame->address == caller->address;
}

static void add_location(struct dictionary *dictionary, struct known_stack *known)
{
    const struct profile *profile = dictionary->profile;
    const struct stack *stacks = profile_stacks(profile);
    const struct frame *frames = profile_frames(profile);
    struct dictionary_location location = {0};
    uint32_t stack = known->id;
    for (size_t count = 0; count < LOCATION_LINES_MAX; count++) {
        const struct frame *frame = &frames[stacks[stack].frame];
        struct known_function function = add_function(dictionary, frame->function);
        struct dictionary_line line = {location.lines, function.function, frame->line};
        location = (struct dictionary_location){function.mapping, frame->address,
                                                table_intern(&dictionary->lines, &line),
                                                profile_functions(profile)[frame->function].kind};
        stack = stacks[stack].prefix;
        if (stack == NONE || !is_inlined_into(frame, &frames[stacks[stack].frame]))
            break;
    }
    if (location.mapping != NONE) {
        struct dictionary_mapping *mapping = table_row(&dictionary->mappings, location.mapping);
        mapping->last_address = MAX(mapping->last_address, location.address);
    }
    known->location = table_intern(&dictionary->locations, &location);
    known->caller = stack;
}

/* The location at the end of a stack, which then becomes that of its caller. */
static inline uint32_t take_location(struct dictionary *dictionary, uint32_t *stack)
{
    struct stack link = profile_stacks(dictionary->profile)[*stack];
    struct known_stack known = {*stack, dictionary->of_frame[link.frame], link.prefix};
    if (known.location == NONE && profile_frames(dictionary->profile)[link.frame].inline_depth) {
        struct known_stack *row = table_intern_row(&dictionary->known_stacks, &known);
        if (row->location == NONE)
            add_location(dictionary, row);
        known = *row;
    } else if (known.location == NONE) {
        add_location(dictionary, &known);
        dictionary->of_frame[link.frame] = known.location;
    }
    *stack = known.caller;
    return known.location;
}

const GArray *dictionary_locations(struct dictionary *dictionary, uint32_t stack)
{
    GArray *path = dictionary->path;
    if (path->len && stack == dictionary->path_stack)
        return path;
    dictionary->path_stack = stack;
    guint count = 0;
    do {
        if (count == path->len)
            g_array_set_size(path, count + USUAL_DEPTH);
        g_array_index(path, uint32_t, count++) = take_location(dictionary, &stack);
    } while (stack != NONE);
    return g_array_set_size(path, count);
}

size_t dictionary_lines(const struct dictionary *dictionary,
                        const struct dictionary_location *location,
                        struct dictionary_line lines[LOCATION_LINES_MAX])
{
    const struct dictionary_line *all = dictionary->lines.rows;
    size_t count = 0;
    for (uint32_t id = location->lines; id != NONE; id = all[id].inner)
        count++;
    size_t place = count;
    for (uint32_t id = location->lines; id != NONE; id = all[id].inner)
        lines[--place] = all[id];
    return count;
}

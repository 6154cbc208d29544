/*
 * The code that some stacks of a profile use, as pprof and OTLP lay it out: numbered from 1, with
 * inlined frames gathered into one location. Text is an id in `strings`.
 */
#pragma once

#include "profile/profile.h"

#define LOCATION_LINES_MAX 64

struct dictionary_mapping {
    uint32_t path;
    uint32_t build_id;
    /* key ends */
    uint32_t last_address;
};

struct dictionary_function {
    uint32_t name;
    uint32_t file;
    uint32_t line;
};

/* The lines of a location are a chain of these, known by its outermost link. */
struct dictionary_line {
    uint32_t inner;
    uint32_t function;
    uint32_t line;
};

struct dictionary_location {
    uint32_t mapping;
    uint32_t address;
    uint32_t lines;
    uint32_t kind; /* enum function_kind */
};

struct dictionary {
    const struct profile *profile;
    struct strings strings;
    struct table mappings;
    struct table functions;
    struct table lines;
    struct table locations;
    struct known_function *of_function;
    uint32_t *of_frame;        /* the location of one that is not inlined */
    struct table known_stacks; /* those that end in an inlined frame */
    GArray *path;
    uint32_t path_stack;
};

struct dictionary *dictionary_new(const struct profile *profile);
void dictionary_free(struct dictionary *dictionary);
DEFINE_AUTO(dictionary)

static inline uint32_t dictionary_text(struct dictionary *dictionary, const char *text)
{
    return strings_intern(&dictionary->strings, text, strlen(text));
}

/* The ids of a stack's locations, leaf first, and at least one. They last until the next call. */
const GArray *dictionary_locations(struct dictionary *dictionary, uint32_t stack);
/* Fills in a location's lines, innermost first, and returns how many there are. */
size_t dictionary_lines(const struct dictionary *dictionary,
                        const struct dictionary_location *location,
                        struct dictionary_line lines[LOCATION_LINES_MAX]);

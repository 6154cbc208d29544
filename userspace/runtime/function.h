/* The functions of a runtime, and what it remembers about them. */
#pragma once

#include "process/process.h"

/* Made once and kept by its runtime, so that a window interns its texts only once. */
struct script_function {
    const char *name;
    const char *file;   /* or NULL */
    uint32_t line;      /* where it begins, or 0 */
    bool is_stub;       /* generated code that is no script function */
    GArray *lines;      /* may be NULL */
    uint32_t code_size; /* as far as its lines reach, where that matters */
    struct window_row row;
    char texts[];
};

/* Copies the texts, which may be any bytes. */
struct script_function *script_function_new(const char *name, const char *file, uint32_t line);
struct script_function *script_function_copy(const struct script_function *function);
void script_function_free(void *pointer);

/* From this offset in its code on, it is at this line. */
void script_function_add_line(struct script_function *function, uint32_t offset, uint32_t line);
/* 0 if unknown. */
uint32_t script_function_line(const struct script_function *function, uint32_t offset);

/* As UTF-8, from letters of 1 (Latin-1), 2 (UTF-16) or 4 bytes. */
char *script_text(const void *letters, size_t count, size_t letter_size);

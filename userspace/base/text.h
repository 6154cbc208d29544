/* Text from targets and users. */
#pragma once

#include <stddef.h>

/* A copy that is valid UTF-8 and cannot end or turn round its line: safe on a terminal. */
char *text_printable(const char *text);

/* Two lower-case digits for each byte. */
char *text_hex(const void *bytes, size_t size);

/* The whole of a small file, such as one in /proc, or NULL. */
char *text_read_file(const char *path);

/* The items between commas, without surrounding space and without empty ones. */
char **text_split_list(const char *list);
/* Takes over the item. A list ends in NULL, and may itself be NULL at first. */
void text_list_append(char ***list, char *item);

/* Finds what a mistyped word may have meant: set `typed`, then offer it every known word. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL if none is close */
    unsigned distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *known);

/* Tokens, passwords and headers that are kept in files. Errors never quote what a file holds. */
#pragma once

#include "base/error.h"

/* The text of a file of up to 64 KiB, without a byte order mark or surrounding space. */
char *secret_read_lines(const char *path, GError **error);
/* The same for a file that must hold exactly one line. */
char *secret_read(const char *path, GError **error);
/* Whether it could stand in a header without ending that. */
bool secret_is_one_line(const char *text);

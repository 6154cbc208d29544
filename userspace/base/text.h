/* Text from targets and users. */
#pragma once

/* A copy that is valid UTF-8 and has no control characters: safe on a terminal and in a line. */
char *text_printable(const char *text);

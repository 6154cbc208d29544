/* One window file: a header, a summary and a body. See docs/window-format.md. */
#pragma once

#include "base/file.h"
#include "profile/profile.h"

#define WINDOW_VERSION 1

enum window_part {
    WINDOW_SUMMARY,
    WINDOW_BODY,
};

bool window_write(struct new_file *file, const struct profile *window, GError **error);

/* The error is a clause about the file, such as "it is cut short". */
struct profile *window_read(int fd, enum window_part part, GError **error);

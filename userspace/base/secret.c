#include "base/secret.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fd.h"

#define SIZE_MAX_READ 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool read_text(const char *path, char *text, GError **error)
{
    auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is not a regular file, so it could not be read again", path);
    ssize_t size = read(fd, text, SIZE_MAX_READ + 1);
    if (size < 0)
        return fail_errno(error, "cannot read %s", path);
    if (size > SIZE_MAX_READ)
        return fail(error, "%s is larger than 64 KiB", path);
    text[size] = '\0';
    return strlen(text) == (size_t)size || fail(error, "%s is not text in UTF-8", path);
}

char *secret_read_lines(const char *path, GError **error)
{
    g_autofree char *text = g_malloc(SIZE_MAX_READ + 1);
    if (!read_text(path, text, error))
        return NULL;
    size_t mark = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return g_strdup(g_strstrip(text + mark));
}

bool secret_is_one_line(const char *text)
{
    return !strpbrk(text, "\r\n");
}

char *secret_read(const char *path, GError **error)
{
    g_autofree char *text = secret_read_lines(path, error);
    if (!text || (*text && secret_is_one_line(text)))
        return g_steal_pointer(&text);
    fail(error, "%s %s", path, *text ? "holds more than one line" : "is empty");
    return NULL;
}

#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/fd.h"
#include "base/path.h"

/* Its writer holds a lock on an unfinished file, so one without a lock is a leftover. */
#define UNFINISHED_PREFIX ".cprof-unfinished-"

struct new_file {
    int fd;
    char *path;            /* for messages */
    struct folder *folder; /* NULL for a stream */
    char *name;
    char *unfinished_name;
};

GPtrArray *folder_list(int fd, const char *prefix, const char *suffix)
{
    struct dirent **entries = NULL;
    int count = scandirat(fd, ".", &entries, NULL, NULL);
    if (count < 0)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (g_str_has_prefix(name, prefix) && g_str_has_suffix(name, suffix))
            g_ptr_array_add(names, g_strdup(name));
        free(entries[i]);
    }
    free((void *)entries);
    return names;
}

static void remove_leftovers(const struct folder *folder)
{
    g_autoptr(GPtrArray) names = folder_list(folder->fd, UNFINISHED_PREFIX, "");
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        auto_fd int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && path_is_trusted(&status, &folder->owner) &&
            flock(fd, LOCK_SH | LOCK_NB) == 0)
            unlinkat(folder->fd, name, 0);
    }
}

static bool create_unfinished(struct new_file *file)
{
    struct stat status = {0};
    /* Another cprof may take it for a leftover in the instant before it is locked. */
    while (!status.st_nlink) {
        g_autofree char *name =
            g_strdup_printf(UNFINISHED_PREFIX "%08x%08x", g_random_int(), g_random_int());
        fd_clear(&file->fd);
        file->fd = openat(file->folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (file->fd < 0 && errno == EEXIST)
            continue;
        if (file->fd < 0)
            return false;
        g_free(file->unfinished_name);
        file->unfinished_name = g_steal_pointer(&name);
        flock(file->fd, LOCK_EX);
        if (fstat(file->fd, &status) != 0)
            return false;
    }
    path_hand_over(file->fd, &file->folder->owner);
    return true;
}

static struct folder *folder_adopt(int place, const char *path, const struct file_owner *owner,
                                   GError **error)
{
    AUTO(folder) folder = g_new0(struct folder, 1);
    folder->path = g_strdup(path);
    folder->owner = owner ? *owner : (struct file_owner){geteuid(), getegid()};
    folder->fd = openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(new_file) trial = g_new0(struct new_file, 1);
    *trial = (struct new_file){.fd = -1, .folder = folder};
    if (folder->fd >= 0)
        remove_leftovers(folder);
    if (folder->fd < 0 || !create_unfinished(trial)) {
        fail_errno(error, "cannot write in the folder %s", path);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

struct folder *folder_open(const char *path, bool create, const struct file_owner *owner,
                           GError **error)
{
    auto_fd int place = path_open_folder(path, create, owner, error);
    return place < 0 ? NULL : folder_adopt(place, path, owner, error);
}

void folder_free(struct folder *folder)
{
    fd_clear(&folder->fd);
    g_free(folder->path);
    g_free(folder);
}

struct new_file *new_file_begin(struct folder *folder, const char *name, GError **error)
{
    AUTO(new_file) file = g_new0(struct new_file, 1);
    *file = (struct new_file){.fd = -1, .folder = folder, .name = g_strdup(name)};
    file->path = g_build_filename(folder->path, name, NULL);
    if (!create_unfinished(file)) {
        fail_errno(error, "cannot write %s", file->path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

bool new_file_write(struct new_file *file, const void *bytes, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return fail_errno(error, "cannot write %s", file->path);
        done += MAX(written, 0);
    }
    return true;
}

bool new_file_commit(struct new_file *file, GError **error)
{
    if (!file->folder)
        return true;
    int folder = file->folder->fd;
    struct stat old;
    if (fstatat(folder, file->name, &old, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(old.st_mode) &&
        !S_ISLNK(old.st_mode))
        return fail(error, "will not replace %s: it is not a regular file", file->path);
    if (fsync(file->fd) != 0 || renameat(folder, file->unfinished_name, folder, file->name) != 0)
        return fail_errno(error, "cannot write %s", file->path);
    g_clear_pointer(&file->unfinished_name, g_free);
    /* Some file systems cannot sync a folder. */
    return fsync(folder) == 0 || errno == EINVAL || fail_errno(error, "cannot sync %s", file->path);
}

void new_file_free(struct new_file *file)
{
    if (file->unfinished_name)
        unlinkat(file->folder->fd, file->unfinished_name, 0);
    fd_clear(&file->fd);
    g_free(file->unfinished_name);
    g_free(file->name);
    g_free(file->path);
    g_free(file);
}

static bool open_stream(struct destination *out, int parent, const struct stat *seen,
                        const struct file_owner *owner, GError **error)
{
    bool in_proc = S_ISLNK(seen->st_mode) && path_is_in_proc(parent);
    if (!in_proc && !S_ISFIFO(seen->st_mode) && !S_ISCHR(seen->st_mode))
        return fail(error, "cannot write %s: it is not a file, pipe or terminal", out->path);
    if (!path_is_trusted(seen, owner))
        return fail(error, "will not write to %s: it belongs to another user (uid %u)", out->path,
                    seen->st_uid);
    int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | (in_proc ? 0 : O_NOFOLLOW);
    out->stream = openat(parent, out->name, flags);
    struct stat opened;
    if (out->stream < 0 || fstat(out->stream, &opened) != 0)
        return fail_errno(error, "cannot write %s", out->path);
    return in_proc || (opened.st_ino == seen->st_ino && opened.st_uid == seen->st_uid) ||
           fail(error, "cannot write %s: it was replaced just now", out->path);
}

static bool open_place(struct destination *out, const struct file_owner *owner, GError **error)
{
    /* Standard output may be a socket, which cannot be opened by its name. */
    if (g_str_equal(out->path, "-") || g_str_equal(out->path, "/dev/stdout")) {
        out->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return out->stream >= 0 || fail_errno(error, "cannot write to standard output");
    }
    auto_fd int parent = path_open_parent(out->path, owner, &out->name, error);
    if (parent < 0)
        return false;
    struct stat seen;
    if (fstatat(parent, out->name, &seen, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(seen.st_mode))
        return open_stream(out, parent, &seen, owner, error);
    g_autofree char *folder = g_path_get_dirname(out->path);
    out->folder = folder_adopt(parent, folder, owner, error);
    return out->folder != NULL;
}

struct destination *destination_open(const char *path, const struct file_owner *owner,
                                     GError **error)
{
    AUTO(destination) destination = g_new0(struct destination, 1);
    *destination = (struct destination){.path = g_strdup(path), .stream = -1};
    return open_place(destination, owner, error) ? g_steal_pointer(&destination) : NULL;
}

void destination_free(struct destination *destination)
{
    g_clear_pointer(&destination->folder, folder_free);
    fd_clear(&destination->stream);
    g_free(destination->name);
    g_free(destination->path);
    g_free(destination);
}

struct new_file *destination_begin(struct destination *destination, GError **error)
{
    if (destination->folder)
        return new_file_begin(destination->folder, destination->name, error);
    struct new_file *file = g_new0(struct new_file, 1);
    file->path = g_strdup(destination->path);
    file->fd = fcntl(destination->stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return file;
}

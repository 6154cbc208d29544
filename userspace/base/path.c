#include "base/path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/fd.h"

#define MAX_LINKS 40
#define LOOK (O_PATH | O_CLOEXEC)

struct walk {
    const char *path; /* for messages */
    const struct file_owner *owner;
    bool create;
    int folder;    /* how far it has come */
    GString *rest; /* what is still to walk */
    int links;
};

bool path_is_trusted(const struct stat *status, const struct file_owner *owner)
{
    return status->st_uid == 0 || status->st_uid == geteuid() ||
           (owner && status->st_uid == owner->uid);
}

void path_hand_over(int fd, const struct file_owner *owner)
{
    /* A file system without owners, such as FAT, refuses. The file is private all the same. */
    if (owner && owner->uid != geteuid()) {
        G_GNUC_UNUSED int refused = fchownat(fd, "", owner->uid, owner->gid, AT_EMPTY_PATH);
    }
}

static bool enter(struct walk *walk, int folder, GError **error)
{
    if (folder < 0)
        return fail_errno(error, "cannot open %s", walk->path);
    fd_clear(&walk->folder);
    walk->folder = folder;
    return true;
}

static bool make_folder(struct walk *walk, const char *name, GError **error)
{
    bool made = mkdirat(walk->folder, name, 0700) == 0;
    if (!made && errno != EEXIST)
        return fail_errno(error, "cannot create the folder %s", walk->path);
    if (!enter(walk, openat(walk->folder, name, LOOK | O_NOFOLLOW | O_DIRECTORY), error))
        return false;
    struct stat status;
    if (made && fstat(walk->folder, &status) == 0 && status.st_uid == geteuid())
        path_hand_over(walk->folder, walk->owner);
    return true;
}

static bool splice_link(struct walk *walk, int link, GError **error)
{
    char target[PATH_MAX] = "";
    errno = ELOOP;
    if (++walk->links > MAX_LINKS || readlinkat(link, "", target, sizeof target - 1) < 0)
        return fail_errno(error, "cannot open %s", walk->path);
    g_string_prepend(walk->rest, target);
    return target[0] != '/' || enter(walk, open("/", LOOK), error);
}

bool path_is_in_proc(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Takes one name off the path. With `leaf`, the last one is returned there and not entered. */
static bool step(struct walk *walk, char **leaf, GError **error)
{
    g_string_erase(walk->rest, 0, (gssize)strspn(walk->rest->str, "/"));
    g_autofree char *name = g_strndup(walk->rest->str, strcspn(walk->rest->str, "/"));
    g_string_erase(walk->rest, 0, (gssize)strlen(name));
    if (!*name)
        return true;

    bool last = leaf && !walk->rest->len;
    auto_fd int fd = openat(walk->folder, name, LOOK | O_NOFOLLOW);
    struct stat status = {0};
    if (fd < 0 && errno == ENOENT && walk->create)
        return make_folder(walk, name, error);
    if (fd < 0 ? !last || errno != ENOENT : fstat(fd, &status) != 0)
        return fail_errno(error, "cannot open %s", walk->path);

    bool is_link = S_ISLNK(status.st_mode);
    if (is_link && !path_is_trusted(&status, walk->owner))
        return fail(error, "will not write to %s: the link '%s' belongs to another user (uid %u)",
                    walk->path, name, status.st_uid);
    if (is_link && !path_is_in_proc(fd))
        return splice_link(walk, fd, error);
    if (last) {
        *leaf = g_steal_pointer(&name);
        return true;
    }
    return enter(
        walk, openat(is_link ? walk->folder : fd, is_link ? name : ".", LOOK | O_DIRECTORY), error);
}

static int walk_path(struct walk *walk, char **leaf, GError **error)
{
    g_autoptr(GString) rest = g_string_new(walk->path);
    walk->rest = rest;
    walk->folder = -1;
    bool ok = *walk->path ? enter(walk, open(*walk->path == '/' ? "/" : ".", LOOK), error)
                          : fail_usage(error, "the path is empty");
    while (ok && rest->len)
        ok = step(walk, leaf, error);
    if (ok && leaf && !*leaf)
        ok = fail(error, "cannot write %s: it is a folder", walk->path);
    if (!ok)
        fd_clear(&walk->folder);
    return walk->folder;
}

int path_open_folder(const char *path, bool create, const struct file_owner *owner, GError **error)
{
    return walk_path(&(struct walk){.path = path, .owner = owner, .create = create}, NULL, error);
}

int path_open_parent(const char *path, const struct file_owner *owner, char **name, GError **error)
{
    *name = NULL;
    return walk_path(&(struct walk){.path = path, .owner = owner}, name, error);
}

#include "capture/target.h"

#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/text.h"

#define HOST_PID_NAMESPACE 0xEFFFFFFCU /* its inode, which the kernel fixes */

static bool is_cgroup(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && g_file_test(folder, G_FILE_TEST_IS_DIR) &&
           (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

char *target_find_cgroup(const char *path, GError **error)
{
    static const char *const roots[] = {"", "/sys/fs/cgroup", "/sys/fs/cgroup/unified",
                                        "/sys/fs/cgroup/cpu"};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
        g_autofree char *folder = g_build_filename(roots[i], path, NULL);
        if (is_cgroup(folder))
            return g_steal_pointer(&folder);
    }
    fail(error, "there is no cgroup '%s'; name a folder under /sys/fs/cgroup", path);
    return NULL;
}

/* /proc/self/cgroup lists each v1 hierarchy as ID:CONTROLLERS:PATH. */
static uint32_t hierarchy_of_mount(const struct mntent *mount)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        return 0;
    g_auto(GStrv) options = g_strsplit(mount->mnt_opts, ",", -1);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit_set(*line, ":,", 3);
        if (g_strv_length(words) == 3 && g_strv_contains((const char *const *)options, words[1]))
            return g_ascii_strtoull(words[0], NULL, 10);
    }
    return 0;
}

static uint32_t find_v1_hierarchy(dev_t device)
{
    uint32_t hierarchy = 0;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (struct mntent *mount; mounts && !hierarchy && (mount = getmntent(mounts));) {
        struct stat root;
        if (g_str_equal(mount->mnt_type, "cgroup") && stat(mount->mnt_dir, &root) == 0 &&
            root.st_dev == device)
            hierarchy = hierarchy_of_mount(mount);
    }
    if (mounts)
        endmntent(mounts);
    return hierarchy;
}

static bool fill_cgroup(const char *path, struct settings *settings, GError **error)
{
    g_autofree char *folder = target_find_cgroup(path, error);
    if (!folder)
        return false;
    struct stat status;
    struct statfs system;
    if (stat(folder, &status) != 0 || statfs(folder, &system) != 0)
        return fail_errno(error, "cannot read the cgroup %s", folder);
    settings->cgroup_id = status.st_ino;
    if (system.f_type == CGROUP2_SUPER_MAGIC)
        return true;
    settings->cgroup_hierarchy = find_v1_hierarchy(status.st_dev);
    return settings->cgroup_hierarchy ||
           fail(error, "cannot tell which cgroup hierarchy %s is in; try one that has a controller",
                folder);
}

/* The kernel keeps only the first 15 bytes of a name, so only those can be compared. */
static struct comm_pattern compile_name(const char *name)
{
    struct comm_pattern pattern = {0};
    bool is_prefix = g_str_has_suffix(name, "*");
    size_t length = MIN(strlen(name) - is_prefix, COMM_SIZE - 1);
    memcpy(pattern.bytes, name, length);
    memset(pattern.mask, 0xff, length + !is_prefix);
    return pattern;
}

static bool add_names(char **names, struct settings *settings, uint32_t *count, GError **error)
{
    for (; names && *names; names++) {
        uint32_t used = settings->included_comms + settings->excluded_comms;
        if (used == COMM_PATTERNS_MAX)
            return fail_usage(error, "--comm and --exclude-comm take at most %d names together",
                              COMM_PATTERNS_MAX);
        const char *star = strchr(*names, '*');
        if (star && star[1])
            return fail_usage(error, "in the process name '%s', a '*' can only stand last", *names);
        settings->comms[used] = compile_name(*names);
        ++*count;
    }
    return true;
}

bool target_fill_settings(const struct capture_target *target, struct settings *settings,
                          GError **error)
{
    /* The line of v2, which reads 0::PATH, comes last. */
    g_autofree char *hierarchies = text_read_file("/proc/self/cgroup");
    settings->has_cgroup_v1 = hierarchies && !g_str_has_prefix(hierarchies, "0::");
    struct stat own;
    settings->is_nested = stat("/proc/self/ns/pid", &own) != 0 || own.st_ino != HOST_PID_NAMESPACE;
    settings->target = target->kind;
    return (target->kind != TARGET_CGROUP || fill_cgroup(target->cgroup, settings, error)) &&
           add_names(target->included_names, settings, &settings->included_comms, error) &&
           add_names(target->excluded_names, settings, &settings->excluded_comms, error);
}

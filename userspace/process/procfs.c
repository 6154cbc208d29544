#include "process/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/text.h"

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
    STAT_STATE = 0,
    STAT_PARENT = 1,
    STAT_THREADS = 17,
    STAT_FIRST_STACK = 25,
};

static char *read_entry(uint32_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", tid, name);
    return text_read_file(path);
}

bool procfs_read_stat(uint32_t tid, struct procfs_stat *stat)
{
    g_autofree char *text = read_entry(tid, "stat");
    const char *name_end = text ? strrchr(text, ')') : NULL;
    if (!name_end || !name_end[1])
        return false;
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_FIRST_STACK + 2);
    if (g_strv_length(fields) <= STAT_FIRST_STACK)
        return false;
    *stat = (struct procfs_stat){
        .state = fields[STAT_STATE][0],
        .parent_pid = g_ascii_strtoull(fields[STAT_PARENT], NULL, 10),
        .threads = g_ascii_strtoull(fields[STAT_THREADS], NULL, 10),
        .first_stack = g_ascii_strtoull(fields[STAT_FIRST_STACK], NULL, 10),
    };
    return true;
}

bool procfs_is_running(uint32_t pid)
{
    struct procfs_stat stat;
    return procfs_read_stat(pid, &stat) && (stat.state != 'Z' || stat.threads > 1);
}

int64_t procfs_status_number(uint32_t tid, const char *key)
{
    g_autofree char *text = read_entry(tid, "status");
    g_autofree char *label = g_strconcat("\n", key, ":", NULL);
    const char *line = text ? strstr(text, label) : NULL;
    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) : 0;
}

uint32_t procfs_own_pid(uint32_t pid)
{
    g_autofree char *text = read_entry(pid, "status");
    char *line = text ? strstr(text, "\nNSpid:\t") : NULL;
    if (!line)
        return pid;
    *strchrnul(line + 1, '\n') = '\0';
    return g_ascii_strtoull(strrchr(line, '\t'), NULL, 10);
}

/* A line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE   NAME". */
static void fill_from_line(char *line, struct address_space **space, int64_t now)
{
    struct mapping mapping = {.start = g_ascii_strtoull(line, &line, 16)};
    mapping.end = g_ascii_strtoull(line + 1, &line, 16);
    if (line[3] != 'x')
        return;
    const struct mapping *known = address_space_next(*space, mapping.start);
    if (known && known->start <= mapping.start && known->end >= mapping.end)
        return;
    mapping.offset = g_ascii_strtoull(line + strlen(" r-xp"), &line, 16);
    unsigned major = g_ascii_strtoull(line, &line, 16);
    unsigned minor = g_ascii_strtoull(line + 1, &line, 16);
    uint64_t inode = g_ascii_strtoull(line, &line, 10);
    /* What is known is nearer in time to the sample. Generated code may have grown, though. */
    if (known && known->start < mapping.end && (inode || known->backing))
        return;
    line[strcspn(line, "\n")] = '\0';
    mapping.backing = backing_new(g_strchug(line), makedev(major, minor), inode, 0, now);
    address_space_map(space, mapping);
}

bool procfs_fill_mappings(uint32_t tid, struct address_space **space)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", tid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    g_autofree char *line = NULL;
    size_t capacity = 0;
    bool any = false;
    for (int64_t now = clock_unix(); getline(&line, &capacity, maps) > 0; any = true)
        fill_from_line(line, space, now);
    fclose(maps);
    return any;
}

GArray *procfs_list(const char *folder)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        uint32_t id = g_ascii_strtoull(name, NULL, 10);
        if (id)
            g_array_append_val(ids, id);
    }
    return ids;
}

int procfs_open_root(uint32_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/root", tid);
    return open(path, O_PATH | O_CLOEXEC);
}

bool procfs_mounts_overlay(uint32_t tid, uint64_t mount_id)
{
    g_autofree char *mounts = read_entry(tid, "mountinfo");
    g_autofree char *line = g_strdup_printf("^%" PRIu64 " .* - overlay ", mount_id);
    return mounts && g_regex_match_simple(line, mounts, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

#include "profile/sources.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "base/fd.h"

#define SOURCE_SIZE_MAX (2 * 1024 * 1024)
#define SOURCES_SIZE_MAX ((size_t)64 * 1024 * 1024)

static bool is_named_like_source(const char *path)
{
    static const char *const endings[] = {
        ".c",   ".h",  ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inc", ".tcc",  ".s", ".S",
        ".asm", ".rs", ".go", ".zig", ".py",  ".js", ".mjs", ".cjs", ".ts",  ".java", NULL};
    return path[0] == '/' && g_strv_contains(endings, strrchr(path, '.') ?: "");
}

static uint32_t read_source(struct profile *profile, const char *path)
{
    /* The name that counts is the one that links lead to. */
    auto_fd int found = open(path, O_PATH | O_CLOEXEC);
    g_autofree char *again = g_strdup_printf("/proc/self/fd/%d", found);
    g_autofree char *true_path = g_file_read_link(again, NULL);
    struct stat status;
    g_autofree char *text = NULL;
    gsize size = 0;
    bool is_read = true_path && is_named_like_source(true_path) && fstat(found, &status) == 0 &&
                   S_ISREG(status.st_mode) && status.st_size && status.st_size <= SOURCE_SIZE_MAX &&
                   g_file_get_contents(again, &text, &size, NULL);
    return is_read ? strings_intern(&profile->strings, text, size) : NONE;
}

void profile_embed_sources(struct profile *profile, const struct file_owner *reader)
{
    /* These change only this thread. */
    int own_gid = setfsgid(reader ? reader->gid : (gid_t)-1);
    int own_uid = setfsuid(reader ? reader->uid : (uid_t)-1);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    size_t limit = profile->strings.bytes + SOURCES_SIZE_MAX;
    TABLE_FOREACH (const struct function, function, &profile->functions) {
        const char *path = profile_text(profile, function->file);
        if (!g_hash_table_add(tried, GUINT_TO_POINTER(function->file)) ||
            !is_named_like_source(path) || profile->strings.bytes > limit)
            continue;
        struct source source = {function->file, read_source(profile, path)};
        if (source.content != NONE)
            table_intern(&profile->sources, &source);
    }
    setfsuid(own_uid);
    setfsgid(own_gid);
}

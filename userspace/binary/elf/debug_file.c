#include "binary/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <zlib.h>

#include "base/text.h"
#include "binary/reader/opener.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define MAX_UNPACKED_SIZE (256u << 20)

struct wanted {
    const struct file_search *search;
    const char *build_id; /* or NULL, and then `crc` decides */
    const char *link;     /* a file's name, or NULL */
    GElf_Word crc;
    struct elf_file *found;
};

static bool has_dwarf_section(const struct elf_file *file, const char *ending)
{
    g_autofree char *plain = g_strconcat(".debug_", ending, NULL);
    g_autofree char *packed = g_strconcat(".zdebug_", ending, NULL);
    struct section section;
    return elf_file_find_section(file, plain, &section) ||
           elf_file_find_section(file, packed, &section);
}

static bool is_wanted(const struct wanted *wanted, const struct elf_file *file)
{
    /* The stripped file itself has the right build id too. */
    struct section section;
    if (!elf_file_find_section(file, ".symtab", &section) && !has_dwarf_section(file, "info") &&
        !has_dwarf_section(file, "str"))
        return false;
    g_autofree char *build_id = elf_file_build_id(file);
    if (wanted->build_id && build_id)
        return strcmp(build_id, wanted->build_id) == 0;
    return wanted->link && crc32_z(0, file->bytes, file->size) == wanted->crc;
}

G_GNUC_PRINTF(3, 4)
static void try_path(struct wanted *wanted, int root_fd, const char *format, ...)
{
    if (wanted->found)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *path = g_strdup_vprintf(format, args);
    va_end(args);
    AUTO(elf_file) file = elf_file_open(opener_open(wanted->search->opener, root_fd, path), NULL);
    if (file && is_wanted(wanted, file))
        wanted->found = g_steal_pointer(&file);
}

static void try_debug_dir(struct wanted *wanted, int root_fd, const char *dir)
{
    const char *id = wanted->build_id;
    if (id)
        try_path(wanted, root_fd, "%s/.build-id/%.2s/%s.debug", dir, id, id + 2);
    if (!wanted->link)
        return;
    g_autofree char *folder = g_path_get_dirname(wanted->search->path);
    try_path(wanted, root_fd, "%s/%s/%s", dir, folder, wanted->link);
    /* A package may install under /lib what the kernel reports under /usr/lib. */
    if (g_str_has_prefix(folder, "/usr/"))
        try_path(wanted, root_fd, "%s%s/%s", dir, folder + strlen("/usr"), wanted->link);
}

/* A folder of the user's may also be a debuginfod cache, or simply hold the files. */
static void try_user_dir(struct wanted *wanted, const char *dir)
{
    try_debug_dir(wanted, OPENER_HOST_ROOT, dir);
    if (wanted->link)
        try_path(wanted, OPENER_HOST_ROOT, "%s/%s", dir, wanted->link);
    if (!wanted->build_id)
        return;
    g_autofree char *name = g_path_get_basename(wanted->search->path);
    try_path(wanted, OPENER_HOST_ROOT, "%s/%s/debuginfo", dir, wanted->build_id);
    try_path(wanted, OPENER_HOST_ROOT, "%s/%s.debug", dir, name);
    try_path(wanted, OPENER_HOST_ROOT, "%s/%s", dir, name);
}

static struct elf_file *search_for(struct wanted *wanted)
{
    const struct file_search *search = wanted->search;
    for (char *const *dir = search->debug_dirs; *dir; dir++)
        try_user_dir(wanted, *dir);
    if (search->root_fd >= 0)
        try_debug_dir(wanted, search->root_fd, SYSTEM_DEBUG_DIR);
    if (wanted->link) {
        g_autofree char *folder = g_path_get_dirname(search->path);
        try_path(wanted, search->root_fd, "%s/%s", folder, wanted->link);
        try_path(wanted, search->root_fd, "%s/.debug/%s", folder, wanted->link);
    }
    try_debug_dir(wanted, OPENER_HOST_ROOT, SYSTEM_DEBUG_DIR);
    return wanted->found;
}

static struct elf_file *find_debug_file(const struct elf_file *file)
{
    g_autofree char *build_id = elf_file_build_id(file);
    struct wanted wanted = {.search = file->search, .build_id = build_id};
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &wanted.crc);
    wanted.link = link && !strchr(link, '/') ? link : NULL;
    return search_for(&wanted);
}

struct elf_file *debug_file_of(struct elf_file *file)
{
    return LAZY_GET(file->debug_file, find_debug_file(file));
}

struct elf_file *debug_file_with(struct elf_file *file, const char *ending)
{
    if (has_dwarf_section(file, ending))
        return file;
    struct elf_file *debug = debug_file_of(file);
    return debug && has_dwarf_section(debug, ending) ? debug : NULL;
}

struct elf_file *debug_file_shared(const struct elf_file *file, struct elf_file *holder)
{
    const char *path;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(holder->dwarf.value, &path, &id);
    if (size <= 0)
        return NULL;
    g_autofree char *build_id = text_hex(id, size);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(file->search->path);
    struct wanted wanted = {.search = file->search, .build_id = build_id};
    try_path(&wanted, file->search->root_fd, "%s/%s", path[0] == '/' ? "" : folder, path);
    if (g_str_has_prefix(path, SYSTEM_DEBUG_DIR "/") && !strstr(path, "/../"))
        try_path(&wanted, OPENER_HOST_ROOT, "%s", path);
    for (char *const *dir = file->search->debug_dirs; *dir; dir++) {
        try_path(&wanted, OPENER_HOST_ROOT, "%s/%s", *dir, name);
        try_path(&wanted, OPENER_HOST_ROOT, "%s/%s", *dir, strstr(path, ".dwz/") ?: name);
    }
    return search_for(&wanted);
}

/* libdw itself checks that the unit's id is the one it wants. */
int debug_file_open_split(const char *path, void *file)
{
    const struct file_search *search = ((const struct elf_file *)file)->search;
    if (!g_str_has_suffix(path, ".dwo"))
        return -1;
    g_autofree char *name = g_path_get_basename(path);
    int fd = opener_open(search->opener, search->root_fd, path);
    for (char *const *dir = search->debug_dirs; fd < 0 && *dir; dir++) {
        g_autofree char *candidate = g_build_filename(*dir, name, NULL);
        fd = opener_open(search->opener, OPENER_HOST_ROOT, candidate);
    }
    return fd;
}

struct elf_file *debug_file_unpack(const struct elf_file *file)
{
    struct section section;
    Elf_Data *packed = elf_file_find_section(file, ".gnu_debugdata", &section)
                           ? elf_rawdata(section.handle, NULL)
                           : NULL;
    if (!packed)
        return NULL;
    /* Only the pages that get written take memory. */
    g_autofree uint8_t *bytes = g_malloc(MAX_UNPACKED_SIZE);
    uint64_t memory_limit = MAX_UNPACKED_SIZE;
    size_t consumed = 0, size = 0;
    if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &consumed, packed->d_size,
                                  bytes, &size, MAX_UNPACKED_SIZE) != LZMA_OK)
        return NULL;
    return elf_file_open_memory(g_realloc(g_steal_pointer(&bytes), size), size, NULL);
}

static bool is_needed(const char *ending, enum dwarf_use use)
{
    if (use == DWARF_FOR_FRAMES)
        return strcmp(ending, "frame") == 0;
    static const char *const unused[] = {"frame",   "loc",      "loclists", "macro", "macinfo",
                                         "aranges", "pubnames", "pubtypes", NULL};
    return !g_strv_contains(unused, ending);
}

/* libdw inflates every section that it sees, so those that will not be read are hidden first. */
static Dwarf *begin_dwarf(struct elf_file *file, enum dwarf_use use)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        const char *stem = strstr(section.name, "debug_");
        if (stem &&
            !(is_needed(stem + strlen("debug_"), use) && elf_file_inflate(file, &section))) {
            section.header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section.handle, &section.header);
        }
    }
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

Dwarf *debug_file_dwarf(struct elf_file *file, enum dwarf_use use)
{
    return file ? LAZY_GET(file->dwarf, begin_dwarf(file, use)) : NULL;
}

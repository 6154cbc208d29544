/* Files, lines and inlined calls from DWARF. Of a unit without sites only the first entry is read.
 */
#include <dwarf.h>

#include "binary/elf/debug_file.h"
#include "binary/names/sites.h"
#include "binary/reader/sandbox.h"

#define MAX_NESTING 512

struct unit {
    struct sites *sites;
    Dwarf_Die root; /* of a split unit, the skeleton */
    const char *folder;
};

/* Linkers move the code that they discard to address 0 or 1, where it can overlap what is real. */
static bool next_range(Dwarf_Die *die, ptrdiff_t *cursor, Dwarf_Addr *base, struct range *range)
{
    while ((*cursor = dwarf_ranges(die, *cursor, base, &range->start, &range->end)) > 0)
        if (range->start > 1)
            return true;
    return false;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value
                                                                                     : otherwise;
}

static const char *full_path(const struct unit *unit, const char *path)
{
    if (!path)
        return NULL;
    /* libdw has put the unit's folder in front of some paths, even where it is relative. */
    bool is_whole = path[0] == '/' || !unit->folder ||
                    (g_str_has_prefix(path, unit->folder) && path[strlen(unit->folder)] == '/');
    g_autofree char *joined = g_build_filename(is_whole ? "" : unit->folder, path, NULL);
    return g_string_chunk_insert_const(unit->sites->strings, joined);
}

static const char *function_name(const struct unit *unit, Dwarf_Die *die)
{
    const char *symbol =
        text_attribute(die, DW_AT_linkage_name) ?: text_attribute(die, DW_AT_MIPS_linkage_name);
    const char *name = text_attribute(die, DW_AT_name);
    /* In C, a linkage name is only an assembler's alias. */
    if (symbol && (!name || g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R")))
        return readable_name(symbol, unit->sites->strings);
    return name ? g_string_chunk_insert_const(unit->sites->strings, name) : NULL;
}

static struct source_frame *innermost(struct site *site)
{
    return &g_array_index(site->frames, struct source_frame, site->frames->len - 1);
}

static void add_frame(struct unit *unit, struct site *site, Dwarf_Die *die, bool is_inlined)
{
    struct source_frame frame = {.function_line = number_attribute(die, DW_AT_decl_line, 0)};
    if (!is_inlined) {
        g_array_set_size(site_frames(site), 0);
    } else if (site->frames && (frame.function = function_name(unit, die))) {
        Dwarf_Files *files;
        Dwarf_Word file = number_attribute(die, DW_AT_call_file, -1);
        if (dwarf_getsrcfiles(&unit->root, &files, NULL) == 0)
            innermost(site)->file = full_path(unit, dwarf_filesrc(files, file, NULL, NULL));
        innermost(site)->line = number_attribute(die, DW_AT_call_line, 0);
    } else {
        return;
    }
    g_array_append_val(site->frames, frame);
}

/* Returns whether the entry has code and none of it was sampled. */
static bool add_frames(struct unit *unit, Dwarf_Die *die, bool is_inlined)
{
    bool has_code = false, was_sampled = false;
    struct range range;
    Dwarf_Addr base;
    for (ptrdiff_t cursor = 0; next_range(die, &cursor, &base, &range); has_code = true) {
        for (SITES_IN(site, unit->sites, range)) {
            add_frame(unit, site, die, is_inlined);
            was_sampled = true;
        }
    }
    return has_code && !was_sampled;
}

/* A function can stand inside anything, even in a type inside a function that was not sampled. */
static void walk(struct unit *unit, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_frames(unit, &die, false);
        if (tag != DW_TAG_inlined_subroutine || !add_frames(unit, &die, true))
            walk(unit, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void add_line(struct unit *unit, struct site *site)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->root, site->address);
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return;
    if (!site->frames)
        g_array_set_size(site_frames(site), 1);
    innermost(site)->file = full_path(unit, dwarf_linesrc(row, NULL, NULL));
    innermost(site)->line = line;
}

static void read_unit(struct unit *unit, Dwarf_CU *handle, uint8_t type)
{
    bool walked = false;
    struct range range;
    Dwarf_Addr base;
    for (ptrdiff_t cursor = 0; next_range(&unit->root, &cursor, &base, &range);) {
        for (SITES_IN(site, unit->sites, range)) {
            if (!walked) {
                Dwarf_Die split = {0};
                if (type == DW_UT_skeleton)
                    dwarf_cu_info(handle, NULL, NULL, NULL, &split, NULL, NULL, NULL);
                unit->folder = text_attribute(&unit->root, DW_AT_comp_dir);
                walk(unit, split.addr ? &split : &unit->root, 0);
                walked = true;
            }
            add_line(unit, site);
        }
    }
}

void sites_add_dwarf_lines(struct sites *sites, struct elf_file *file)
{
    struct elf_file *holder = debug_file_with(file, "info");
    Dwarf *dwarf = debug_file_dwarf(holder, DWARF_FOR_LINES);
    if (!dwarf)
        return;
    AUTO(elf_file) shared = debug_file_shared(file, holder);
    if (shared)
        dwarf_setalt(dwarf, debug_file_dwarf(shared, DWARF_FOR_LINES));

    sandbox_redirect_open(debug_file_open_split, file);
    struct unit unit = {sites};
    uint8_t type;
    for (Dwarf_CU *handle = NULL;
         dwarf_get_units(dwarf, handle, &handle, NULL, &type, &unit.root, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            read_unit(&unit, handle, type);
    sandbox_redirect_open(NULL, NULL);
}

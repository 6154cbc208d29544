#include "process/address_space.h"

#include "base/array.h"
#include "base/search.h"
#include "process/file.h"

struct backing *backing_new(const char *name, uint64_t device, uint64_t inode,
                            uint64_t inode_generation, int64_t seen)
{
    /* perf calls anonymous memory "//anon", and shared anonymous memory is /dev/zero. */
    bool is_file = name[0] == '/' && name[1] != '/' && !g_str_has_prefix(name, "/dev/zero") &&
                   !g_str_has_prefix(name, "/anon_hugepage") && !g_str_has_prefix(name, "/SYSV");
    if (!is_file && !g_str_equal(name, VDSO_PATH))
        return NULL;
    bool is_deleted = g_str_has_suffix(name, DELETED_SUFFIX);
    size_t length = strlen(name) - (is_deleted ? strlen(DELETED_SUFFIX) : 0);
    struct backing *backing = g_rc_box_alloc0(sizeof *backing + length + 1);
    *backing = (struct backing){device, inode, inode_generation, seen, .is_deleted = is_deleted};
    memcpy(backing->path, name, length);
    return backing;
}

static void backing_clear(void *box)
{
    struct backing *backing = box;
    g_clear_pointer(&backing->file, file_unref);
}

void backing_unref(struct backing *backing)
{
    if (backing)
        g_rc_box_release_full(backing, backing_clear);
}

static struct mapping mapping_copy(const struct mapping *mapping)
{
    if (mapping->backing)
        g_rc_box_acquire(mapping->backing);
    return *mapping;
}

static void mapping_clear(void *mapping)
{
    backing_unref(((struct mapping *)mapping)->backing);
}

struct address_space *address_space_new(void)
{
    struct address_space *space = g_new(struct address_space, 1);
    g_ref_count_init(&space->references);
    space->mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    g_array_set_clear_func(space->mappings, mapping_clear);
    return space;
}

struct address_space *address_space_ref(struct address_space *space)
{
    g_ref_count_inc(&space->references);
    return space;
}

void address_space_unref(struct address_space *space)
{
    if (g_ref_count_dec(&space->references)) {
        g_array_unref(space->mappings);
        g_free(space);
    }
}

static void unshare_space(struct address_space **space)
{
    if (g_ref_count_compare(&(*space)->references, 1))
        return;
    struct address_space *own = address_space_new();
    ARRAY_FOREACH (const struct mapping, mapping, (*space)->mappings) {
        struct mapping copy = mapping_copy(mapping);
        g_array_append_val(own->mappings, copy);
    }
    address_space_unref(*space);
    *space = own;
}

static guint first_ending_above(const GArray *mappings, uint64_t address)
{
    return FIRST_WHERE(i, mappings->len, g_array_index(mappings, struct mapping, i).end > address);
}

void address_space_map(struct address_space **space, struct mapping mapping)
{
    unshare_space(space);
    GArray *mappings = (*space)->mappings;
    guint first = first_ending_above(mappings, mapping.start);
    guint past = first;
    struct mapping pieces[3];
    guint count = 0;
    const struct mapping *old = (const void *)mappings->data;
    while (past < mappings->len && old[past].start < mapping.end)
        past++;

    if (past > first && old[first].start < mapping.start) {
        pieces[count] = mapping_copy(&old[first]);
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (past > first && old[past - 1].end > mapping.end) {
        pieces[count] = mapping_copy(&old[past - 1]);
        pieces[count].offset += mapping.end - pieces[count].start;
        pieces[count++].start = mapping.end;
    }
    if (past > first)
        g_array_remove_range(mappings, first, past - first);
    g_array_insert_vals(mappings, first, pieces, count);
}

const struct mapping *address_space_next(const struct address_space *space, uint64_t address)
{
    guint index = first_ending_above(space->mappings, address);
    return index < space->mappings->len ? &g_array_index(space->mappings, struct mapping, index)
                                        : NULL;
}

/* The executable mappings of one process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define DELETED_SUFFIX " (deleted)"

struct file;

/* What the kernel said about a mapped file. Shared by all forks and splits of the mapping. */
struct backing {
    uint64_t device;
    uint64_t inode;
    uint64_t inode_generation; /* 0 if unknown */
    int64_t seen;              /* Unix time at which the mapping existed */
    struct file *file;         /* found on first use; a reference */
    bool is_deleted;           /* by then */
    char path[];               /* or "[vdso]" */
};

/* NULL for memory that has no file behind it. */
struct backing *backing_new(const char *name, uint64_t device, uint64_t inode,
                            uint64_t inode_generation, int64_t seen);
void backing_unref(struct backing *backing);

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct backing *backing; /* NULL for generated code */
};

static inline bool mapping_contains(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start < mapping->end - mapping->start;
}

/* Shared until it changes, so a reference keeps the mappings of one moment. */
struct address_space {
    grefcount references;
    GArray *mappings; /* sorted, and never overlapping */
};

struct address_space *address_space_new(void);
struct address_space *address_space_ref(struct address_space *space);
void address_space_unref(struct address_space *space);

/* Adds a mapping in place of whatever it overlaps, and takes over its backing. */
void address_space_map(struct address_space **space, struct mapping mapping);
/* The first mapping that ends above `address`, or NULL. */
const struct mapping *address_space_next(const struct address_space *space, uint64_t address);

static inline const struct mapping *address_space_find(const struct address_space *space,
                                                       uint64_t address)
{
    const struct mapping *mapping = address_space_next(space, address);
    return mapping && mapping->start <= address ? mapping : NULL;
}

/*
 * The addresses to be named, sorted. Each source of names makes one pass over its own table and
 * fills in those that it knows, so that nothing is built whose size depends on the file's.
 */
#pragma once

#include "binary/binary.h"
#include "binary/elf/elf_file.h"

struct site {
    uint64_t address;
    uint32_t index;        /* in the question */
    const char *name;      /* or NULL */
    struct range function; /* empty if unknown */
    GArray *frames;        /* source_frame, the real function first and without a name; or NULL */
};

struct sites {
    struct site *all;
    size_t count;
    GStringChunk *strings;
};

void sites_sort(struct sites *sites);
/* The index of the first site at or after `address`. */
size_t sites_from(const struct sites *sites, uint64_t address);
/* The frames of a site, made if need be. */
GArray *site_frames(struct site *site);

/* The clauses of a `for` over the sites in a range. */
#define SITES_IN(site, sites, range)                                                               \
    struct site *site = (sites)->all + sites_from(sites, (range).start);                           \
    site < (sites)->all + (sites)->count && site->address < (range).end;                           \
    site++

/* These leave alone the sites that have a name. */
void sites_name_plt_stubs(struct sites *sites, struct elf_file *file);
void sites_name_from_symbols(struct sites *sites, struct elf_file *file);
void sites_bound_by_fdes(struct sites *sites, struct elf_file *file);

void sites_add_dwarf_lines(struct sites *sites, struct elf_file *file);

/* A symbol as its programmer would write it. The result lives in `strings`. */
const char *readable_name(const char *symbol, GStringChunk *strings);

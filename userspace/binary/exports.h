/* Symbols, sections and their data, by name: how a runtime in a file describes itself. */
#pragma once

#include "binary/binary.h"

#define CODE_SEGMENTS_MAX 4

/* How a thread-local symbol is reached, and what its `address` then is. */
enum tls_access {
    TLS_NONE,
    TLS_FIXED,      /* its distance from the thread pointer */
    TLS_OFFSET,     /* that of a word that holds this distance */
    TLS_DESCRIPTOR, /* that of a function's address and its argument */
    TLS_MODULE,     /* that of a module's number and an offset in its block */
};

/* All zeros for a name that the file does not define. */
struct export
{
    uint64_t address; /* as linked */
    uint64_t size;
    uint64_t value; /* its first 8 bytes in the file, or all if it has fewer */
    uint32_t is_found;
    uint32_t tls; /* enum tls_access */
};

struct code_segment {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
};

struct exports {
    struct code_segment segments[CODE_SEGMENTS_MAX];
    struct export each[]; /* one for each name */
};

enum export_search {
    EXPORTS_DYNAMIC,
    EXPORTS_AND_SYMTAB, /* slow for a large file that lacks one of the names */
    EXPORTS_GO,         /* functions in Go's own table */
};

/*
 * A name that begins with a dot is a section's. The result is for g_free. It is NULL if the file
 * could not be read, and finds nothing in a file for another architecture.
 */
struct exports *binary_find_exports(struct binary_reader *reader, struct binary *binary,
                                    const char *const *names, size_t count,
                                    enum export_search search);

/* How far above their linked addresses a mapping of this part of the file puts things. */
uint64_t exports_bias(const struct exports *exports, uint64_t start, uint64_t end, uint64_t offset);

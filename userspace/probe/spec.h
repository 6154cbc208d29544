/* What --marker and --label ask for: [NAME=]FILE:PROBE[(KEY=argN:TYPE,...)][..PROBE[(...)]] */
#pragma once

#include "base/error.h"
#include "bpf/probes.h"
#include "profile/rows.h"

#define SPECS_MAX 64

struct spec_argument {
    char *key;
    unsigned index;
    enum field_format format;
    uint8_t size; /* 0: as the probe says */
    bool is_signed;
};

struct spec_probe {
    char *name; /* NULL for the end of a spec that has none */
    struct spec_argument arguments[OPERANDS_MAX];
    unsigned argument_count;
    bool wants_backtrace;
};

struct spec {
    char *name;
    char *file;
    char *resolved_file; /* what it is on this host, or NULL */
    bool is_label;
    struct spec_probe probes[2]; /* the start and the end */
};

/* An array of struct spec. Either list may be NULL. */
GArray *specs_parse(char **markers, char **labels, GError **error);

bool spec_matches_file(const struct spec *spec, const char *path);
/* A static probe also matches without its provider, and with "-" in place of "__". */
bool spec_probe_matches(const struct spec_probe *probe, const char *point_name, bool is_static);

static inline uint32_t spec_role(unsigned spec, unsigned side)
{
    return ROLE_RECORDS + 1 + 2 * spec + side;
}

static inline unsigned role_spec(uint32_t role)
{
    return (role - ROLE_RECORDS - 1) / 2;
}

static inline unsigned role_side(uint32_t role)
{
    return (role - ROLE_RECORDS - 1) % 2;
}

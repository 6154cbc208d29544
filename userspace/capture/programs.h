/* Loading BPF programs that share one set of settings and maps. */
#pragma once

#include <bpf/libbpf.h>

#include "base/error.h"
#include "bpf/records.h"

/* Sends libbpf's own messages to the debug log. */
void programs_route_log(void);

/*
 * Loads an opened object with these settings. Where `first` has a map of the same name, the object
 * uses that one; only scratch space stays its own.
 */
bool programs_load(struct bpf_object *object, const struct bpf_object *first,
                   const struct settings *settings, GError **error);

/* Explains a load or an attachment that failed with errno. Returns false. */
bool programs_fail(GError **error);

/* The bytes of all values of an array map. */
/* Runs a raw_tp program once, in the calling thread. */
bool programs_run(const struct bpf_program *program, uint64_t argument);

size_t programs_map_size(const struct bpf_map *map);
/* Memory shared with an array map, or NULL. It lasts until programs_unmap. */
void *programs_map(const struct bpf_map *map, GError **error);
void programs_unmap(const struct bpf_map *map, void *memory);

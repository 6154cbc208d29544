/* Reading HotSpot's methods. */
#pragma once

#include "bpf/runtimes/hotspot_step.h"
#include "runtime/memo.h"
#include "runtime/stack_copy.h"

/* Beyond struct hotspot_layout. Where a version lacks a field, its offset is 0. */
struct hotspot_offsets {
    uint32_t major_version;
    uint32_t constant_total_size, constant_flags;
    uint32_t pool_size, pool_source;
    uint32_t symbol_length, symbol_body;
    uint32_t method, places, places_end, scopes, metadata;
    uint32_t immutable_data, mutable_data, relocation_size;
    uint32_t place_size, place_offset, place_scope;
};

struct hotspot {
    struct target *target;
    struct hotspot_layout layout;
    struct hotspot_offsets at;
    struct memo memo;
};

STEP_INLINE bool heap_read(struct stack_memory *memory, __u64 address, void *buffer, __u32 size)
{
    return target_read(memory->target, address, buffer, size);
}

/* NULL unless it is a Method, and has this key if one is given. */
struct script_function *hotspot_method(struct hotspot *jvm, uint64_t method, uint64_t key);
/* Fills an empty site, unless the code is gone. The method alone is remembered by the note's key.
 */
bool hotspot_read_compiled(struct hotspot *jvm, const struct frame_note *note, struct site *site);

/* bpf/step.h for user space, where it reads the copy of a stack that came with a record. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "bpf/step.h"
#include "runtime/target.h"

struct stack_memory {
    uint64_t start;
    uint64_t size;
    const uint8_t *bytes;
    const struct attachment *other; /* an ATTACHED_STACK, or NULL */
    struct target *target;          /* for a runtime's step */
};

STEP_INLINE bool copy_read(const void *bytes, uint64_t size, uint64_t offset, __u64 *word)
{
    if (offset > size || size - offset < sizeof *word)
        return false;
    memcpy(word, (const uint8_t *)bytes + offset, sizeof *word);
    return true;
}

STEP_INLINE bool stack_memory_read(struct stack_memory *memory, __u64 address, __u64 *word)
{
    const struct attachment *other = memory->other;
    return copy_read(memory->bytes, memory->size, address - memory->start, word) ||
           (other && copy_read(other + 1, other->size, address - other->key, word));
}

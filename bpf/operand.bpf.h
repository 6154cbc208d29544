/* The value of a probe's argument, from the registers at the probe. */
#pragma once

#include "bpf/registers.bpf.h"
#include "bpf/shared.bpf.h"

#define PROBED_WORDS ((SAVED_SP > SAVED_PC ? SAVED_SP : SAVED_PC) + 1)

/* Only a fixed place in the context can be read without a call, so the usual ones come first. */
static __always_inline __u64 register_value(const struct registers *context, __u64 number)
{
    const volatile __u64 *words = context->words;
    __u64 first = words[SAVED_ARGUMENT_1];
    __u64 second = words[SAVED_ARGUMENT_2];
    __u64 third = words[SAVED_ARGUMENT_3];
    if (number == SAVED_ARGUMENT_1)
        return first;
    if (number == SAVED_ARGUMENT_2)
        return second;
    if (number == SAVED_ARGUMENT_3)
        return third;
    __u64 other = 0;
    if (number < PROBED_WORDS)
        bpf_probe_read_kernel(&other, sizeof other, &context->words[number]);
    return other;
}

static __always_inline __u64 operand_value(const struct operand *operand, const void *context)
{
    __u64 value = register_value(context, operand->base) + operand->offset +
                  register_value(context, operand->index) * operand->scale;
    __u64 size = (operand->size - 1) % 8U + 1;
    if (operand->load && bpf_probe_read_user(&value, size, (void *)value))
        count(COUNT_MARKERS_UNREADABLE, 1);
    __u32 unused_bits = 64 - 8 * size;
    value <<= unused_bits;
    return operand->is_signed ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
}

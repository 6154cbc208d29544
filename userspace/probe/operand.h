/* Where a probe's arguments are. */
#pragma once

#include "base/error.h"
#include "bpf/probes.h"

/*
 * `operands` is a static probe's list, such as "8@%rdi -4@16(%rbp)". With NULL it is a function's
 * argument by the C calling convention.
 */
bool operand_find(const char *operands, unsigned index, struct operand *operand, GError **error);

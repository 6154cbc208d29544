/* DWARF expressions, reduced to the one form that the walker evaluates. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "bpf/rule.h"

struct expression_input {
    uint64_t pc;
    bool used_pc; /* set when the result may hold for this instruction alone */
};

/* `is_location`: the result is where the value is. BASE_LOST if it does not fit the form. */
struct unwind_place expression_place(const Dwarf_Op *ops, size_t count, bool is_location,
                                     struct expression_input *input);

/* Reading V8's heap. A collection may move anything at any time, so all that is read is checked. */
#pragma once

#include "bpf/runtimes/v8.h"
#include "runtime/bytes.h"
#include "runtime/memo.h"
#include "runtime/target.h"

/*
 * X(field, names): the post-mortem constant v8dbg_NAME. Names changed between versions, and the
 * first that is there counts.
 */
#define V8_CONSTANTS(X)                                                                            \
    X(kernel.fp_context, "off_fp_context")                                                         \
    X(kernel.fp_function, "off_fp_function")                                                       \
    X(kernel.fp_bytecode, "off_fp_bytecode_array")                                                 \
    X(kernel.fp_bytecode_offset, "off_fp_bytecode_offset")                                         \
    X(kernel.map_type, "class_Map__instance_type__uint16_t")                                       \
    X(kernel.first_function_type, "type_JSFunction__JS_FUNCTION_TYPE")                             \
    X(kernel.last_function_type, "LastJSFunctionType")                                             \
    X(kernel.first_context_type, "FirstContextType")                                               \
    X(kernel.last_context_type, "LastContextType")                                                 \
    X(kernel.bytecode_type, "type_BytecodeArray__BYTECODE_ARRAY_TYPE")                             \
    X(kernel.function_shared, "class_JSFunction__shared__SharedFunctionInfo")                      \
    X(kernel.shared_script, "class_SharedFunctionInfo__script__Tagged_HeapObject_ "                \
                            "class_SharedFunctionInfo__script_or_debug_info__HeapObject")          \
    X(kernel.shared_flags, "class_SharedFunctionInfo__flags__int")                                 \
    X(kernel.script_line_ends, "class_Script__line_ends__Object")                                  \
    X(shared_name, "class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_ "       \
                   "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_ "                 \
                   "class_SharedFunctionInfo__name_or_scope_info__Object")                         \
    X(shared_type, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE")                           \
    X(scope_type, "type_ScopeInfo__SCOPE_INFO_TYPE")                                               \
    X(scope_local_count, "scopeinfo_idx_ncontextlocals")                                           \
    X(scope_first_local, "scopeinfo_idx_first_vars")                                               \
    X(script_type, "type_Script__SCRIPT_TYPE")                                                     \
    X(script_name, "class_Script__name__Object")                                                   \
    X(script_source, "class_Script__source__Object")                                               \
    X(first_other_type, "FirstNonstringType")                                                      \
    X(string_form_mask, "StringRepresentationMask")                                                \
    X(string_is_narrow, "OneByteStringTag")                                                        \
    X(form_flat, "SeqStringTag")                                                                   \
    X(form_joined, "ConsStringTag")                                                                \
    X(form_external, "ExternalStringTag")                                                          \
    X(form_sliced, "SlicedStringTag")                                                              \
    X(string_length, "class_String__length__int32_t")                                              \
    X(string_data, "class_SeqOneByteString__chars__char")                                          \
    X(string_first, "class_ConsString__first__String")                                             \
    X(string_second, "class_ConsString__second__String")                                           \
    X(string_offset, "class_SlicedString__offset__SMI")                                            \
    X(array_length, "class_FixedArrayBase__length__SMI")                                           \
    X(array_data, "class_FixedArray__data__uintptr_t")                                             \
    X(bytecode_data, "class_BytecodeArray__data__uintptr_t")                                       \
    X(code_type, "type_Code__CODE_TYPE")                                                           \
    X(kind_mask, "CodeKindFieldMask")                                                              \
    X(kind_baseline, "CodeKindBaseline")                                                           \
    X(data_literals, "DeoptimizationDataLiteralArrayIndex")                                        \
    X(data_inlinings, "DeoptimizationDataInliningPositionsIndex")                                  \
    X(data_shared, "DeoptimizationDataWrappedSharedFunctionInfoIndex "                             \
                   "DeoptimizationDataSharedFunctionInfoIndex")                                    \
    X(integer_shift, "SmiShiftSize")

struct v8_constants {
    struct v8_layout kernel;
    int32_t shared_name, shared_type;
    int32_t scope_type, scope_local_count, scope_first_local;
    int32_t script_type, script_name, script_source;
    int32_t first_other_type, string_form_mask, string_is_narrow;
    int32_t form_flat, form_joined, form_external, form_sliced;
    int32_t string_length, string_data, string_first, string_second, string_offset;
    int32_t array_length, array_data, bytecode_data;
    int32_t code_type, kind_mask, kind_baseline;
    int32_t data_literals, data_inlinings, data_shared;
    int32_t integer_shift;
    /* These go by the version. */
    int32_t bytecode_positions, code_data, code_positions, code_flags;
    uint32_t bytecode_count;
    uint64_t bytecode_sizes; /* the address of their table, or 0 */
};

struct v8 {
    struct target *target;
    struct v8_constants is;
    struct memo memo;
    GHashTable *scripts; /* for each, a function whose lines are those of the whole source */
};

static inline uint64_t v8_field(const struct v8 *v8, uint64_t object, int64_t offset)
{
    return target_pointer(v8->target, object - V8_TAG + offset);
}

static inline int32_t v8_integer(const struct v8 *v8, uint64_t object, int64_t offset)
{
    return (int32_t)(v8_field(v8, object, offset) >> 32);
}

/* -1 for what is no object. */
int v8_type(const struct v8 *v8, uint64_t object);
/* A SharedFunctionInfo's key, as the kernel side makes it. 0 for anything else. */
uint64_t v8_key(const struct v8 *v8, uint64_t shared);
/* NULL for a function without a script, which is one of V8's own. */
struct script_function *v8_function(struct v8 *v8, uint64_t shared);
/* The line of a position in a function's script, or 0. */
uint32_t v8_line(struct v8 *v8, uint64_t shared, int64_t position);

/* These fill an empty site, unless they cannot tell. */
bool v8_read_interpreted(struct v8 *v8, const struct frame_note *note, struct site *site);
bool v8_read_compiled(struct v8 *v8, const struct frame_note *note, struct site *site);

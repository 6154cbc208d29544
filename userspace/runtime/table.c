#include "runtime/runtimes.h"

/* X(kind, name) stands for `const struct runtime name_runtime`. */
#define RUNTIMES(X)                                                                                \
    X(PYTHON, python) X(V8, v8) X(HOTSPOT, hotspot) X(GO, go) X(OTEL, otel) X(JIT_MAP, jit_map)

#define X(kind, name) extern const struct runtime name##_runtime;
RUNTIMES(X)
#undef X

const struct runtime *const runtime_table[RUNTIME_KINDS] = {
#define X(kind, name) [RUNTIME_##kind] = &name##_runtime,
    RUNTIMES(X)
#undef X
};

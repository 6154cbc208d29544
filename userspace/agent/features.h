/* What can be switched on and off with --features. Each feature is declared here, once. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum feature_default {
    OFF,
    ON,
    ON_WHEN_FOCUSED, /* for a pid or command, but not for a host or cgroup */
};

/* X(constant, name, default, what it records, what it costs) */
#define FEATURES(X)                                                                                \
    X(CPU, "cpu", ON, "stacks of running threads", "a timer interrupt for each sample")            \
    X(KERNEL, "kernel", ON, "kernel frames in stacks", "little")                                   \
    X(MARKERS, "markers", ON, "labels, tags, markers and counters",                                \
      "a look at each new binary; a microsecond for each marker")                                  \
    X(MEMORY, "memory", ON, "resident memory of each process, as a track", "next to nothing")      \
    X(PRIVATEMEMORY, "privatememory", OFF, "the part of it that no file backs, as a track",        \
      "next to nothing")                                                                           \
    X(WALL, "wall", OFF, "stacks of blocked and runnable threads",                                 \
      "about 0.2 microseconds for each context switch on the host")                                \
    X(SCHED, "sched", OFF, "when threads are awake, who woke them, and cgroup throttling",         \
      "the same, and a marker for each wake-up")                                                   \
    X(FILEIO, "fileio", OFF, "slow file calls, with path, bytes and stack",                        \
      "about 0.1 microseconds for each system call on the host")                                   \
    X(MAINTHREADIO, "mainthreadio", OFF, "the same in main threads only", "the same")              \
    X(NET, "net", OFF, "connects, accepts, and slow sends and receives", "the same")               \
    X(ALLOC, "alloc", OFF, "sampled allocations and frees",                                        \
      "high: microseconds for each malloc and each free")                                          \
    X(POWER, "power", OFF, "energy of each processor package, as a track", "next to nothing")      \
    X(JANK, "jank", OFF, "keeps only the samples of long tasks", "little")                         \
    X(PRIVACY, "privacy", OFF,                                                                     \
      "leaves out label text, tags, and markers' strings, paths and peers", "little")              \
    X(RUNTIMES, "runtimes", ON,                                                                    \
      "Python, JavaScript, Java and JIT frames; Go and OpenTelemetry tags",                        \
      "a look at each new binary; microseconds for each sample of such a program")                 \
    X(LINES, "lines", ON_WHEN_FOCUSED, "files, lines and inlined functions",                       \
      "reads the debug information of sampled code")

enum feature {
#define X(constant, ...) FEATURE_##constant,
    FEATURES(X)
#undef X
    FEATURE_COUNT,
};

#define FEATURE_BIT(constant) (1U << FEATURE_##constant)

struct feature_row {
    const char *name;
    enum feature_default by_default;
    const char *records;
    const char *cost;
};

extern const struct feature_row feature_rows[FEATURE_COUNT];

static inline bool features_have(uint32_t features, enum feature feature)
{
    return features >> feature & 1;
}

uint32_t features_default(bool focused);
/*
 * Applies a list such as "default,wall,-kernel" to `*features`. A list that begins with a bare name
 * starts from nothing; "+name" and "-name" change what is there.
 */
bool features_apply(const char *list, bool focused, uint32_t *features, GError **error);
/* The names, joined by commas. */
char *features_describe(uint32_t features);

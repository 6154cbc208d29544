/* Profiles for tests. */
#pragma once

#include "base/clock.h"
#include "profile/profile.h"

#define EXAMPLE_START (INT64_C(1767225600) * SECOND)
#define EXAMPLE_PERIOD MILLISECOND
#define EXAMPLE_HOSTILE "a;b\nc\r\"d\\\x01\xff\u2028</script>"

/* Nothing in it but its place in a run: it lasts the minute that `sequence` says. */
struct profile *example_window(uint64_t run, uint32_t sequence);
/* A thread, and its process if that is new. `birth` tells uses of a pid apart. */
uint32_t example_thread(struct profile *profile, const char *process, uint32_t pid, uint32_t tid,
                        int64_t birth);
/* "main/work/leaf", native functions without a library. */
uint32_t example_stack(struct profile *profile, const char *path);
/* `count` samples, one period apart, from `offset` after the window's start. */
void example_samples(struct profile *profile, struct sample like, int64_t offset, int count);

/* A small profile with rows in every table. tests/e2e/test_export.py knows its contents. */
struct profile *example_everything(void);
/* A service with a few thousand distinct stacks on eight threads. */
struct profile *example_service(uint32_t sequence, int samples);
/* Valid by the schema and otherwise arbitrary. */
struct profile *example_random(uint32_t seed);

/* A process as a runtime sees it: memory to read, and a kernel side to instruct. */
#pragma once

#include "bpf/runtime.h"
#include "process/process.h"
#include "runtime/memory.h"

/* The way to the kernel side. */
struct runtime_kernel {
    /* A NULL setup removes the process's. */
    void (*set_setup)(void *context, struct runtime_key key, const struct runtime_setup *setup);
    void *context;
    struct known_functions *known;
};

struct target {
    struct live_process *process;
    const struct runtime_kernel *kernel;
    struct memory *memory;
    struct binary_reader *reader;
    struct runtime_setup *setup; /* NULL until something is published */
};

/* What is read is as of the present drain, not of the sample, and may be anything at all. */
static inline bool target_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
    return memory_read(target->memory, target->process, address, buffer, size);
}

/* These give 0 where it cannot be read. `size` is at most 8. */
uint64_t target_number(struct target *target, uint64_t address, size_t size);
uint64_t target_pointer(struct target *target, uint64_t address);
/* For g_free, with a zero byte added. NULL if it cannot be read or is absurdly large. */
void *target_copy(struct target *target, uint64_t address, uint64_t size);
/* NULL unless it ends within `limit` bytes. */
char *target_string(struct target *target, uint64_t address, size_t limit);

/* Turns the runtime's kernel side on for the process, or gives it a new layout. */
void target_publish(struct target *target, enum runtime_kind kind, const void *layout, size_t size);
void target_withdraw_all(struct target *target);

/* Has the kernel side describe a function once more. See struct known_functions. */
void target_ask_again(struct target *target, uint64_t key);

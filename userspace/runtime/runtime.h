/*
 * A language runtime: one file or folder that fills in this struct, and one row in table.c.
 *
 * Its kernel side, if it has one, is a row in bpf/runtimes.bpf.h. That adds notes and attachments
 * to each record while the thread stands still. Here they become frames and tags.
 */
#pragma once

#include "binary/exports.h"
#include "runtime/stack.h"
#include "runtime/stack_copy.h"
#include "runtime/target.h"

struct runtime_file {
    struct binary_reader *reader;
    struct binary *binary;
};

struct tag_sink {
    void (*add)(void *context, const char *key, const char *value);
    void *context;
};

/* The address of what the file exports at `index`, or 0. */
static inline uint64_t export_address(const struct exports *exports, size_t index, uint64_t bias)
{
    return exports->each[index].is_found ? exports->each[index].address + bias : 0;
}

/* A runtime needs `attach`, and with a mark `study`. Other hooks may be NULL. */
struct runtime {
    const char *name;
    /* A dynamic symbol or a section that gives a file away. Without one, any generated code does.
     */
    const char *mark;
    /* How its library's name begins. Other libraries are looked at only once a process is busy. */
    const char *library;

    /*
     * Once for each marked file: what it says about the runtime, as one block for g_free. NULL
     * leaves the file alone. An error, such as an unknown version, is told to the user once.
     */
    void *(*study)(const struct runtime_file *file, GError **error);
    /*
     * The state for one process, in which the file's addresses are `bias` higher. `study` lasts
     * only for the call. NULL without an error means not yet: it is asked again with later records.
     */
    void *(*attach)(struct target *target, const void *study, uint64_t bias, GError **error);
    void (*detach)(void *state); /* g_free if NULL */

    /* The twin of runtimes_step, for walks finished in user space. A note with a key is kept. */
    enum walk_end (*step)(void *state, struct cursor *cursor, struct stack_memory *memory,
                          struct frame_note *note);
    /* Adds its frames to a stack, innermost first. */
    void (*add_frames)(void *state, struct runtime_stack *stack);
    /* Gets the attachments of each record, in the order of time and before any add_frames. */
    void (*take)(void *state, struct attachments attachments, const struct tag_sink *tags);
};

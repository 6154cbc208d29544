/* A raw record into a stack of the model. What it learns on the way, it teaches the kernel side. */
#pragma once

#include "capture/capture.h"
#include "unwind/stack_builder.h"

struct unwinder;

struct unwinder *unwinder_new(struct capture *capture, struct file_pool *files,
                              struct namer *namer);
void unwinder_free(struct unwinder *unwinder);

/* `runtimes` may be NULL. No submitted record may be waiting. */
void unwinder_set_runtimes(struct unwinder *unwinder, struct runtimes *runtimes);
struct binary_reader *unwinder_reader(struct unwinder *unwinder);

void unwinder_begin_window(struct unwinder *unwinder, struct profile *profile);
/* Adds to the profile's tallies how the stacks of its samples ended. */
void unwinder_end_window(struct unwinder *unwinder);

/* A uint32_t field in a row, which is where a stack's id goes. */
struct stack_slot {
    struct table *table;
    uint32_t row;
    uint32_t offset;
};

struct stack_request {
    const struct record *record;
    struct live_process *process;
    const struct inserted_frame *inserted; /* outermost first */
    uint32_t inserted_count;
    uint32_t leaf;
    uint64_t floor; /* frames whose stack pointer is no higher are left out */
    struct stack_slot slot;
};

/* Fills the slot, at once or in unwinder_finish. The record must last until then. */
void unwinder_submit(struct unwinder *unwinder, const struct stack_request *request);
/* Finds the rules that submitted records lack, for all of them together. */
void unwinder_finish(struct unwinder *unwinder);

/* Call before the process gets the mapping. */
void unwinder_note_mapping(struct unwinder *unwinder, struct live_process *process,
                           const struct mapping *mapping);
/* Kernel code came or went, or changes were lost. */
void unwinder_note_change(struct unwinder *unwinder, const struct change *change);
void unwinder_forget_process(struct unwinder *unwinder, const struct live_process *process);
void unwinder_forget_file(struct unwinder *unwinder, struct file *file);

struct unwinder_stats {
    uint64_t samples; /* since the start, as are the next two */
    uint64_t whole;
    uint64_t missed; /* finished in user space */
    struct binary_reader_cost reader;
};

struct unwinder_stats unwinder_stats(struct unwinder *unwinder);

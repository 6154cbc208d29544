/* Which runtimes each process has, and calling all of them. */
#pragma once

#include "runtime/runtime.h"

/* By enum runtime_kind. */
extern const struct runtime *const runtime_table[RUNTIME_KINDS];

struct runtimes;

struct runtimes *runtimes_new(struct binary_reader *reader, struct file_pool *files,
                              const struct runtime_kernel *kernel);
void runtimes_free(struct runtimes *runtimes);

/* Call for each record before its stack is built. Looks for runtimes where that is due. */
void runtimes_see(struct runtimes *runtimes, struct live_process *process, int64_t time);
/* The process has mapped a file. */
void runtimes_note_file(struct runtimes *runtimes, const struct live_process *process);
void runtimes_forget(struct runtimes *runtimes, const struct live_process *process);
void runtimes_end_drain(struct runtimes *runtimes);

/* The step from a frame of generated code. `runtimes` may be NULL. */
enum walk_end runtimes_step(struct runtimes *runtimes, const struct live_process *process,
                            struct cursor *cursor, struct stack_memory *memory, GArray *notes);
void runtimes_add_frames(struct runtimes *runtimes, const struct live_process *process,
                         struct runtime_stack *stack);
void runtimes_take(struct runtimes *runtimes, const struct live_process *process,
                   struct attachments attachments, const struct tag_sink *sink);

/* Finishing, from its copy of the stack, a walk that the kernel side had to leave. */
#pragma once

#include "capture/record.h"
#include "runtime/runtimes.h"
#include "unwind/code_tables.h"
#include "unwind/locator.h"
#include "unwind/rules.h"

struct walk {
    struct locator locator;
    struct stack_memory memory;
    GArray *frames; /* struct user_frame, innermost first; the cursor stands at the last */
    GArray *notes;  /* struct frame_note */
    struct runtimes *runtimes; /* or NULL */
    enum walk_end end;
    struct cursor cursor;
};

/* The record must have missed, and must outlast the walk. */
void walk_init(struct walk *walk, const struct record *record, struct live_process *process,
               struct file_pool *files, struct runtimes *runtimes);
void walk_clear(struct walk *walk);

/*
 * Goes on as far as known rules lead, and adds the mappings that it meets to the process's table.
 * If it ends in WALK_MISSED_RULE, `question` says what is missing; call again with the `answer`.
 */
void walk_run(struct walk *walk, const struct rules *rules, struct code_tables *tables,
              const struct unwind_rule *answer, struct rule_query *question);

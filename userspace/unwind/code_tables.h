/*
 * Each sampled process's table from address to file, as the kernel side has it. A table holds only
 * the mappings that walks have met, so its size does not depend on the process's.
 */
#pragma once

#include "capture/capture.h"
#include "process/process.h"

struct code_tables;

struct code_tables *code_tables_new(struct capture *capture);
void code_tables_free(struct code_tables *tables);

/* Sees to it that the process has a table, if only an empty one. */
void code_tables_touch(struct code_tables *tables, struct live_process *process);
/* `file` is the id of the mapping's file, or FILE_NONE. */
void code_tables_add(struct code_tables *tables, struct live_process *process,
                     const struct mapping *mapping, uint32_t file);
void code_tables_remove(struct code_tables *tables, const struct live_process *process);
void code_tables_empty_all(struct code_tables *tables);
/* Hands the changed tables to the kernel. */
void code_tables_publish(struct code_tables *tables);

/* Whether the process's table says anything about this range. */
bool code_tables_cover(const struct code_tables *tables, const struct live_process *process,
                       const struct mapping *mapping);
/*
 * Code was mapped where the table names other code. The range leaves the table for good, so that
 * from now on user space, which knows what was there when, walks every frame in it.
 */
void code_tables_replace(struct code_tables *tables, struct live_process *process,
                         const struct mapping *mapping, uint32_t file);
/* How many of a record's user frames were found with a table that was still true. */
uint32_t code_tables_trusted_frames(const struct code_tables *tables,
                                    const struct live_process *process,
                                    const struct record *record);

/* Reading the memory of other processes, through a cache of pages that lasts for one drain. */
#pragma once

#include "process/process.h"

struct memory;

struct memory *memory_new(void);
void memory_free(struct memory *memory);

bool memory_read(struct memory *memory, const struct live_process *process, uint64_t address,
                 void *buffer, size_t size);
/* Forgets the pages, and lets go of the process. */
void memory_flush(struct memory *memory);

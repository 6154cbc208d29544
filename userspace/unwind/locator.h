/* From an address to a place in a file, by the mappings that a process had at one moment. */
#pragma once

#include "bpf/records.h"
#include "process/process.h"

struct locator {
    struct live_process *process;
    struct address_space *space;
    struct file_pool *files;
    int64_t time;
    /* Of the last address found. The file is NULL for generated code. */
    struct mapping mapping;
    struct file *file;
};

void locator_init(struct locator *locator, struct live_process *process, struct file_pool *files,
                  int64_t time);
void locator_clear(struct locator *locator);

bool locator_search(struct locator *locator, uint64_t address);

/* False where no code is mapped. */
static inline bool locator_find(struct locator *locator, uint64_t address)
{
    return mapping_contains(&locator->mapping, address) || locator_search(locator, address);
}

static inline uint32_t locator_offset(const struct locator *locator, uint64_t address)
{
    return address - locator->mapping.start + locator->mapping.offset;
}

/* What the kernel side calls the file. One that cannot be read is walked like generated code. */
static inline uint32_t locator_file_id(const struct locator *locator)
{
    return locator->file && locator->file->binary ? locator->file->id : FILE_NONE;
}

#include "unwind/locator.h"

void locator_init(struct locator *locator, struct live_process *process, struct file_pool *files,
                  int64_t time)
{
    *locator = (struct locator){
        .process = process_ref(process),
        .space = address_space_ref(process->space),
        .files = files,
        .time = time,
    };
}

void locator_clear(struct locator *locator)
{
    address_space_unref(locator->space);
    process_unref(locator->process);
}

bool locator_search(struct locator *locator, uint64_t address)
{
    struct live_process *process = locator->process;
    const struct mapping *mapping = address_space_find(locator->space, address);
    if (!mapping) {
        /* An earlier sample that waited for rules may have read /proc already. */
        if (!address_space_find(process->space, address))
            process_reread_mappings(process, locator->time);
        mapping = address_space_find(process->space, address);
        if (!mapping)
            return false;
        address_space_unref(locator->space);
        locator->space = address_space_ref(process->space);
    }
    locator->mapping = *mapping;
    locator->file = mapping->backing ? process_file(process, locator->files, mapping) : NULL;
    return true;
}

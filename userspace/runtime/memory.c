#include "runtime/memory.h"

#include <fcntl.h>

#include "base/fd.h"
#include "process/procfs.h"

#define BLOCK_SIZE 4096
#define BLOCKS 128

struct block {
    uint64_t image; /* of its process; 0 if the block is empty */
    uint64_t address;
};

struct memory {
    uint64_t image; /* that `fd` reads */
    int fd;
    bool is_used;
    struct block blocks[BLOCKS];
    uint8_t (*bytes)[BLOCK_SIZE];
};

struct memory *memory_new(void)
{
    struct memory *memory = g_new0(struct memory, 1);
    memory->fd = -1;
    return memory;
}

void memory_flush(struct memory *memory)
{
    if (!memory->is_used)
        return;
    fd_clear(&memory->fd);
    *memory = (struct memory){.fd = -1, .bytes = memory->bytes};
}

void memory_free(struct memory *memory)
{
    memory_flush(memory);
    g_free(memory->bytes);
    g_free(memory);
}

/* The descriptor stays with one address space. The pid may have moved on to another by now. */
static int open_memory(const struct live_process *process)
{
    const uint32_t tids[] = {process->pid, process->live_tid};
    for (size_t i = 0; i < G_N_ELEMENTS(tids); i++) {
        g_autofree char *path = g_strdup_printf("/proc/%u/mem", tids[i]);
        auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
        struct procfs_stat stat;
        if (fd >= 0 && procfs_read_stat(tids[i], &stat) && stat.first_stack == process->first_stack)
            return g_steal_fd(&fd);
    }
    return -1;
}

static const uint8_t *load(struct memory *memory, const struct live_process *process,
                           uint64_t address)
{
    size_t index = (address / BLOCK_SIZE ^ address / BLOCK_SIZE / BLOCKS) % BLOCKS;
    struct block *block = &memory->blocks[index];
    if (block->image == process->image && block->address == address)
        return memory->bytes[index];
    memory->is_used = true;
    if (memory->image != process->image) {
        fd_clear(&memory->fd);
        memory->fd = open_memory(process);
        memory->image = process->image;
    }
    if (!memory->bytes)
        memory->bytes = g_malloc_n(BLOCKS, BLOCK_SIZE);
    block->image = 0;
    if (memory->fd < 0 ||
        pread(memory->fd, memory->bytes[index], BLOCK_SIZE, (off_t)address) != BLOCK_SIZE)
        return NULL;
    *block = (struct block){process->image, address};
    return memory->bytes[index];
}

bool memory_read(struct memory *memory, const struct live_process *process, uint64_t address,
                 void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t skip = (address + done) % BLOCK_SIZE;
        const uint8_t *bytes = process->image ? load(memory, process, address + done - skip) : NULL;
        if (!bytes)
            return false;
        size_t piece = MIN(size - done, BLOCK_SIZE - skip);
        memcpy((uint8_t *)buffer + done, bytes + skip, piece);
        done += piece;
    }
    return true;
}

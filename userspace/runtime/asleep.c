/* Runs the kernel side's own readers, by giving them what bpf/runtime.bpf.h gives them there. */
#include "runtime/asleep.h"

#define PAGE_BYTES 4096
#define barrier_var(variable)

struct scratch {
    struct record record;
    struct runtime_work work;
};

/* BPF has no context to pass to a read, so neither have the readers. */
static _Thread_local const struct asleep *current;

static bool target_read(__u64 address, void *buffer, __u32 size)
{
    return memory_read(current->memory, current->process, address, buffer, size);
}

static __u64 target_pointer(__u64 address)
{
    __u64 word = 0;
    return target_read(address, &word, sizeof word) ? word : 0;
}

static bool work_read(struct runtime_work *work, __u64 address, __u64 size)
{
    return size <= WORK_BYTES && target_read(address, work->bytes, size);
}

static int note_add(struct scratch *scratch)
{
    return current->notes->len < FRAME_NOTES_MAX &&
           g_array_append_val(current->notes, scratch->work.note);
}

static int attach_bytes(struct scratch *scratch, const struct attachment *header, __u64 address)
{
    guint8 bytes[ATTACHMENT_BYTES_MAX] = {0};
    if (header->size > sizeof bytes || !target_read(address, bytes, header->size))
        return false;
    g_byte_array_append(current->attached, (const guint8 *)header, sizeof *header);
    g_byte_array_append(current->attached, bytes, (header->size + 7) / 8 * 8);
    return true;
}

#define function_meet(key) true
#define function_announce(record, key)
#define thread_hint(record) (&(__u64){0})
#define bpf_loop(count, step, context, flags)                                                      \
    for (__u32 round = 0; round < (count) && !(step)(round, context); round++)                     \
    continue

#include "bpf/runtimes/python_reader.h"
#include "bpf/runtimes/v8_reader.h"

void asleep_read(const struct asleep *thread, const struct runtime_setup *setup,
                 const struct user_frame *frames, uint32_t frame_count)
{
    struct scratch scratch = {.record.image = thread->process->image};
    current = thread;
    if (runtime_is_there(setup, RUNTIME_PYTHON))
        python_read(&scratch, (const void *)setup->layouts[RUNTIME_PYTHON], thread->thread_pointer);
    /* The first frame that is followed by a chain of frame pointers leads to all functions. */
    guint before = thread->notes->len;
    for (uint32_t i = 1;
         runtime_is_there(setup, RUNTIME_V8) && i < frame_count && thread->notes->len == before;
         i++) {
        scratch.work.chain_fp = frames[i].sp - 2 * sizeof(__u64);
        scratch.work.chain_pc = frames[i - 1].address;
        v8_read(&scratch, (const void *)setup->layouts[RUNTIME_V8]);
    }
    current = NULL;
}

#include "unwind/sleeper.h"

#include <glib.h>
#include <sys/uio.h>

#include "bpf/labels.h"
#include "bpf/runtime.h"

#define STACK_COPY_MAX (256 * 1024)

static ssize_t read_memory(uint32_t tid, void *to, size_t size, uint64_t address)
{
    return process_vm_readv((pid_t)tid, &(struct iovec){to, size}, 1,
                            &(struct iovec){GSIZE_TO_POINTER(address), size}, 1, 0);
}

LABELS_INLINE bool label_memory_read(__u32 tid, void *to, __u64 size, __u64 address)
{
    return read_memory(tid, to, size, address) == (ssize_t)size;
}

static void *extend(GByteArray *bytes, size_t size)
{
    return g_byte_array_set_size(bytes, bytes->len + size)->data + bytes->len - size;
}

/* Returns whether the process is paused. */
static bool add_labels(GByteArray *bytes, const struct sleeper *sleeper)
{
    uint64_t switched = 0;
    guint start = bytes->len;
    for (int i = 0;
         i < MODULES_MAX && sleeper->modules[i] && bytes->len - start <= LABEL_BLOCKS_BYTES_MAX;
         i++) {
        struct cprof_module module;
        if (!labels_read_module(sleeper->record.tid, &module, sleeper->modules[i]))
            continue;
        switched = MAX(switched, module.switched);
        size_t room = sizeof(struct label_block) + LABEL_BYTES_MAX;
        size_t size = labels_read_block(sleeper->record.tid, extend(bytes, room), &module,
                                        sleeper->thread_pointer);
        g_byte_array_set_size(bytes, bytes->len - room + size);
    }
    return switched & 1;
}

static uint32_t add_stack(GByteArray *bytes, const struct sleeper *sleeper)
{
    size_t room = cursor_stack_left(&sleeper->cursor, sleeper->thread_pointer) ?: BLIND_COPY_BYTES;
    room = MIN(room, STACK_COPY_MAX);
    ssize_t size = read_memory(sleeper->record.tid, extend(bytes, room), room,
                               sleeper->cursor.values[REGISTER_SP] - RED_ZONE);
    return MAX(size, 0);
}

struct record *sleeper_read(const struct sleeper *sleeper, enum unwind_mode mode)
{
    struct record header = sleeper->record;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    extend(bytes, sizeof header);
    g_byte_array_append(bytes, (const guint8 *)&sleeper->wait, sizeof sleeper->wait);
    header.payload_size = sizeof sleeper->wait;
    if (add_labels(bytes, sleeper))
        return NULL;
    header.label_size = bytes->len - sizeof header - header.payload_size;
    g_byte_array_append(bytes, (const guint8 *)sleeper->kernel_frames,
                        header.kernel_frames * sizeof *sleeper->kernel_frames);
    struct user_frame leaf = {sleeper->cursor.address, sleeper->cursor.values[REGISTER_SP]};
    g_byte_array_append(bytes, (const guint8 *)&leaf, sizeof leaf);
    header.user_frames = 1;
    struct attachment asleep = {sleeper->thread_pointer, ATTACHED_ASLEEP};
    g_byte_array_append(bytes, (const guint8 *)&asleep, header.attached_size = sizeof asleep);
    header.end = mode == UNWIND_LEAF ? WALK_LEAF_ONLY : WALK_MISSED_CODE;
    g_byte_array_append(bytes, (const guint8 *)&sleeper->cursor, CURSOR_SENT_SIZE);
    header.copy_size = mode == UNWIND_LEAF ? 0 : add_stack(bytes, sleeper);
    memcpy(bytes->data, &header, sizeof header);
    return (struct record *)g_byte_array_free(g_steal_pointer(&bytes), FALSE);
}

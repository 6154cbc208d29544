#include "runtime/target.h"

#define STRING_PIECE 64
#define COPY_MAX (1 << 20)

uint64_t target_number(struct target *target, uint64_t address, size_t size)
{
    uint64_t word = 0;
    return target_read(target, address, &word, size) ? word : 0;
}

uint64_t target_pointer(struct target *target, uint64_t address)
{
    return target_number(target, address, sizeof(uint64_t));
}

void *target_copy(struct target *target, uint64_t address, uint64_t size)
{
    g_autofree char *bytes = size <= COPY_MAX ? g_malloc0(size + 1) : NULL;
    return bytes && target_read(target, address, bytes, size) ? g_steal_pointer(&bytes) : NULL;
}

char *target_string(struct target *target, uint64_t address, size_t limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (text->len < limit) {
        /* Aligned, so that no piece reaches into a page that the string does not. */
        char piece[STRING_PIECE];
        size_t size = STRING_PIECE - (address + text->len) % STRING_PIECE;
        if (!target_read(target, address + text->len, piece, size))
            return NULL;
        size_t length = strnlen(piece, size);
        g_string_append_len(text, piece, (gssize)length);
        if (length < size)
            return g_string_free(g_steal_pointer(&text), FALSE);
    }
    return NULL;
}

static void send_setup(const struct target *target)
{
    struct runtime_key key = {target->process->image, target->process->pid};
    target->kernel->set_setup(target->kernel->context, key, target->setup);
}

void target_publish(struct target *target, enum runtime_kind kind, const void *layout, size_t size)
{
    g_assert(size <= RUNTIME_LAYOUT_SIZE);
    if (!target->setup)
        target->setup = g_new0(struct runtime_setup, 1);
    target->setup->kinds |= 1U << kind;
    memcpy(target->setup->layouts[kind], layout, size);
    send_setup(target);
}

void target_withdraw_all(struct target *target)
{
    if (!target->setup)
        return;
    g_clear_pointer(&target->setup, g_free);
    send_setup(target);
}

void target_ask_again(struct target *target, uint64_t key)
{
    __u64 *set = target->kernel->known->sets[key % KNOWN_SETS];
    for (size_t way = 0; way < KNOWN_WAYS; way++) {
        if (set[way] == key)
            __atomic_store_n(&set[way], 0, __ATOMIC_RELAXED);
    }
}

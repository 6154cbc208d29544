/*
 * What a runtime's kernel side builds on: reading the target, and adding notes and attachments to
 * the record. Both gather in the far part of the scratch, which is free until the stack is copied.
 */
#pragma once

#include "bpf/scratch.bpf.h"
#include "bpf/step.h"

#define RUNTIME_PROCESSES_MAX 4096
#define THREAD_HINTS 1024
#define YOUNG_NANOSECONDS 30000000000ULL
#define ATTACHMENTS_AT (RECORD_BYTES_MAX - ATTACHED_BYTES_MAX - ATTACHMENT_BYTES_MAX)
#define NOTES_AT (ATTACHMENTS_AT - FRAME_NOTES_MAX * sizeof(struct frame_note))

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, RUNTIME_PROCESSES_MAX);
    __type(key, struct runtime_key);
    __type(value, struct runtime_setup);
} runtime_setups SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct known_functions));
} known_functions SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, THREAD_HINTS);
    __type(key, __u32);
    __type(value, __u64);
} thread_hints SEC(".maps");

/* A word that a thread may find again. Threads share these, so it is only ever a guess. */
static __always_inline __u64 *thread_hint(const struct record *record)
{
    return bpf_map_lookup_elem(&thread_hints, &(__u32){record->tid % THREAD_HINTS});
}

static __always_inline bool target_read(__u64 address, void *buffer, __u32 size)
{
    return !bpf_probe_read_user(buffer, size, (void *)address);
}

/* 0 where it cannot be read. */
static __always_inline __u64 target_pointer(__u64 address)
{
    __u64 word;
    target_read(address, &word, sizeof word);
    return word;
}

/* Reads the start of a struct for work_word. */
static __always_inline bool work_read(struct runtime_work *work, __u64 address, __u64 size)
{
    barrier_var(size);
    return size <= WORK_BYTES && target_read(address, work->bytes, size);
}

/* Adds the note in the scratch's work. Notes go innermost first. Returns whether there was room. */
__noinline int note_add(struct scratch *scratch)
{
    if (!scratch)
        return false;
    __u64 index = scratch->record.frame_notes;
    barrier_var(index);
    if (index >= FRAME_NOTES_MAX)
        return false;
    scratch->record.frame_notes++;
    ((struct frame_note *)(scratch->bytes + NOTES_AT))[index] = scratch->work.note;
    return true;
}

/* Attaches bytes of the target, at most ATTACHMENT_BYTES_MAX. Returns whether it could. */
__noinline int attach_bytes(struct scratch *scratch, const struct attachment *header, __u64 address)
{
    if (!scratch || !header)
        return false;
    __u64 used = scratch->record.attached_size;
    __u64 size = header->size;
    barrier_var(used);
    barrier_var(size);
    if (used > ATTACHED_BYTES_MAX - sizeof *header || size > ATTACHMENT_BYTES_MAX)
        return false;
    struct attachment *attachment = (void *)scratch->bytes + ATTACHMENTS_AT + used;
    *attachment = *header;
    if (bpf_probe_read_user(attachment + 1, size, (void *)address))
        return false;
    scratch->record.attached_size += sizeof *header + (size + 7) / 8 * 8;
    return true;
}

/* Returns whether it was new. */
__noinline int function_meet(__u64 key)
{
    struct known_functions *known = only_value(&known_functions);
    if (!known)
        return false;
    volatile __u64 *set = known->sets[key % KNOWN_SETS];
    if (set[0] == key || set[1] == key || set[2] == key || set[3] == key)
        return false;
    for (int way = KNOWN_WAYS - 1; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = key;
    return true;
}

/* For names that user space reads itself. A young process may be gone by the next drain. */
static __always_inline void function_announce(struct record *record, __u64 key)
{
    if (record->time - record->process_birth < YOUNG_NANOSECONDS &&
        function_meet(key_mix(key, record->image)))
        record->meets_new_code = true;
}

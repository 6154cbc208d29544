/* The parts that follow a record's header. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/cursor.h"
#include "bpf/records.h"
#include "bpf/runtime.h"

static inline const void *record_payload(const struct record *record)
{
    return record + 1;
}

static inline const uint8_t *record_labels(const struct record *record)
{
    return (const uint8_t *)record_payload(record) + record->payload_size;
}

static inline const uint64_t *record_kernel_frames(const struct record *record)
{
    return (const uint64_t *)(record_labels(record) + record->label_size);
}

static inline const struct user_frame *record_user_frames(const struct record *record)
{
    return (const struct user_frame *)(record_kernel_frames(record) + record->kernel_frames);
}

static inline const struct frame_note *record_frame_notes(const struct record *record)
{
    return (const struct frame_note *)(record_user_frames(record) + record->user_frames);
}

static inline const uint8_t *record_attached(const struct record *record)
{
    return (const uint8_t *)(record_frame_notes(record) + record->frame_notes);
}

static inline bool record_missed(const struct record *record)
{
    return record->end == WALK_MISSED_RULE || record->end == WALK_MISSED_CODE;
}

/* These two are there only after a miss. The cursor is CURSOR_SENT_SIZE bytes long. */
static inline const void *record_cursor(const struct record *record)
{
    return record_attached(record) + record->attached_size;
}

static inline const uint8_t *record_stack_copy(const struct record *record)
{
    return (const uint8_t *)record_cursor(record) + CURSOR_SENT_SIZE;
}

static inline size_t record_size(const struct record *record)
{
    const uint8_t *end = record_missed(record) ? record_stack_copy(record) + record->copy_size
                                               : (const uint8_t *)record_cursor(record);
    return end - (const uint8_t *)record;
}

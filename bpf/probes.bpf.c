/*
 * Markers, from cprof.h's probe and from those that --marker and --label name.
 *
 * A record without a backtrace is written straight into the ring, in one of a few fixed sizes. That
 * saves a copy, and needs no scratch space, which a preempted probe could be holding.
 */
#include "bpf/limit.bpf.h"
#include "bpf/operand.bpf.h"
#include "bpf/walk.bpf.h"

#define SITES_MAX 4096

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, SITES_MAX);
    __type(key, __u32);
    __type(value, struct probe_site);
} probe_sites SEC(".maps");

struct hit {
    __u64 values[OPERANDS_MAX];
    __u64 place;
    __u64 module;
    __u32 size;
    __u16 follows_loss;
};

static __noinline void read_operands(struct hit *hit, const struct probe_site *site,
                                     const struct registers *context)
{
#pragma unroll
    for (int i = 0; i < OPERANDS_MAX; i++) {
        if (i < site->operand_count)
            hit->values[i] = operand_value(&site->operands[i], context);
    }
    hit->module = context->words[SAVED_PC] + site->module_distance;
    /* A function's frame is gone when it returns, so its label belongs to its caller. */
    hit->place = context->words[SAVED_SP] + site->is_function_entry * sizeof(__u64);
}

/* Takes the place of a library that has been unloaded, if there is one. */
__noinline int add_module(struct instrumented *process, __u64 address)
{
    if (!process)
        return 0;
    for (int i = 0; i < MODULES_MAX && process->modules[i]; i++) {
        if (process->modules[i] == address)
            return 0;
    }
    struct cprof_module module;
    for (int i = 0; i < MODULES_MAX; i++) {
        __u64 old = process->modules[i];
        if ((!old || !labels_read_module(0, &module, old)) &&
            __sync_val_compare_and_swap(&process->modules[i], old, address) == old)
            break;
    }
    process->knows_pause = false;
    return 0;
}

static __always_inline void copy_arguments(struct probe_payload *payload, const struct hit *hit,
                                           const struct probe_site *site, const __u32 room)
{
    __builtin_memcpy(payload->bytes, hit->values, sizeof hit->values);
    payload->size = sizeof hit->values;
    for (int i = 0; room == PROBE_BYTES_MAX && i < OPERANDS_MAX; i++) {
        __u64 used = *(volatile __u16 *)&payload->size;
        if (!site->operands[i].is_text || used > PROBE_BYTES_MAX - PROBE_TEXT_SIZE)
            continue;
        long size =
            bpf_probe_read_user_str(payload->bytes + used, PROBE_TEXT_SIZE, (void *)hit->values[i]);
        if (size < 0 && hit->values[i])
            count(COUNT_MARKERS_UNREADABLE, 1);
        payload->size += size < 0 ? 1 : size;
    }
}

static __always_inline void fill_payload(struct record *record, const struct hit *hit,
                                         const struct probe_site *site, const __u32 room)
{
    struct probe_payload *payload = (void *)(record + 1);
    *payload = (struct probe_payload){hit->place, site->role, .follows_loss = hit->follows_loss};
    __u64 size = hit->size;
    barrier_var(size);
    if (site->role != ROLE_RECORDS)
        copy_arguments(payload, hit, site, room);
    else if (size > room || bpf_probe_read_user(payload->bytes, size, (void *)hit->values[0]))
        count(COUNT_MARKERS_UNREADABLE, 1);
    else
        payload->size = size;
    record->payload_size = (sizeof *payload + payload->size + 7) / 8 * 8;
}

static __always_inline bool send_plain(const struct hit *hit, const struct probe_site *site,
                                       struct task_struct *task, __u32 pid, __u64 now, void *ring,
                                       const __u32 room)
{
    struct record *record =
        bpf_ringbuf_reserve(ring, sizeof *record + sizeof(struct probe_payload) + room, 0);
    if (!record)
        return false;
    record_begin(record, RECORD_PROBE, task, pid, now);
    fill_payload(record, hit, site, room);
    bpf_ringbuf_submit(record, wakeup_flag(ring, now, false));
    return true;
}

__noinline int send_without_stack(const struct hit *hit, const struct probe_site *site, __u32 pid,
                                  __u64 now)
{
    struct task_struct *task = bpf_get_current_task_btf();
    void *ring = own_ring();
    if (!hit || !site || !ring)
        return false;
    if (hit->size <= 64)
        return send_plain(hit, site, task, pid, now, ring, 64);
    if (hit->size <= 320)
        return send_plain(hit, site, task, pid, now, ring, 320);
    return send_plain(hit, site, task, pid, now, ring, PROBE_BYTES_MAX);
}

static __always_inline void note_outcome(struct instrumented *process, bool is_sent,
                                         bool follows_loss)
{
    if (!is_sent)
        count(COUNT_MARKERS_LOST, 1);
    if (!is_sent || follows_loss)
        process->has_lost = !is_sent;
}

static __always_inline bool wants_backtrace(const struct probe_site *site, __u64 place)
{
    return site->role == ROLE_RECORDS ? place : site->wants_backtrace;
}

__noinline int fill_scratch(struct scratch *scratch, const struct hit *hit,
                            const struct probe_site *site)
{
    if (!scratch || !hit || !site)
        return 0;
    fill_payload(&scratch->record, hit, site, PROBE_BYTES_MAX);
    scratch->size += scratch->record.payload_size;
    return 0;
}

/*
 * Sends a plain record, or returns one that still lacks its labels and stack. Not inlined, so that
 * the hit is off the small BPF stack before a walk begins.
 */
static __noinline struct scratch *take_hit(const void *context, const struct probe_site *site,
                                           struct instrumented *process, __u32 pid, __u64 now)
{
    struct hit hit = {.size = site->has_text ? PROBE_BYTES_MAX : sizeof hit.values};
    read_operands(&hit, site, context);
    if (site->role == ROLE_RECORDS) {
        hit.size = hit.values[1] <= CPROF_PAYLOAD_MAX ? hit.values[1] : PROBE_BYTES_MAX + 1;
        hit.place = hit.values[2];
        add_module(process, hit.module);
        if (!hit.size)
            process->knows_pause = false;
    }
    void *ring = own_ring();
    const struct switches *switched = only_value(&switches);
    if (!ring || !switched || (process->paused && process->knows_pause))
        return NULL;
    if (!admit_marker(process, ring, switched->marker_rate, now, hit.size != 0)) {
        process->has_lost |= hit.size != 0;
        return NULL;
    }
    hit.follows_loss = process->has_lost;
    /* Labels are also the way to learn whether the process is paused, and its long names. */
    if (wants_backtrace(site, hit.place) || !process->knows_pause) {
        struct scratch *scratch = scratch_begin(RECORD_PROBE, bpf_get_current_task_btf(), pid, now);
        if (scratch) {
            fill_scratch(scratch, &hit, site);
            return scratch;
        }
        if (wants_backtrace(site, hit.place))
            count(COUNT_BACKTRACES_LOST, 1);
    }
    note_outcome(process, send_without_stack(&hit, site, pid, now), hit.follows_loss);
    return NULL;
}

static __noinline bool send_with_labels(struct scratch *scratch, bool with_backtrace)
{
    struct task_struct *task = bpf_get_current_task_btf();
    void *ring = own_ring();
    if (!ring || !read_labels(scratch, task)) {
        scratch_discard(scratch);
        return ring != NULL;
    }
    if (with_backtrace)
        walk_user_stack(scratch, task, ring);
    return scratch_submit(scratch, ring);
}

SEC("uprobe")
int take_probe(void *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u32 pid = target_pid(task);
    if (!pid)
        return 0;
    __u64 now = bpf_ktime_get_ns();
    __u32 key = bpf_get_attach_cookie(context);
    const struct probe_site *site = bpf_map_lookup_elem(&probe_sites, &key);
    const struct switches *switched = only_value(&switches);
    struct instrumented *process = find_process(task);
    if (!site || !switched)
        return 0;
    if (!process) {
        count(COUNT_MARKERS_LOST, 1);
    } else if (switched->paused) {
        process->has_lost = true;
        process->knows_pause = false;
    } else {
        struct scratch *scratch = take_hit(context, site, process, pid, now);
        if (scratch) {
            const struct probe_payload *payload = (void *)(&scratch->record + 1);
            bool follows_loss = payload->follows_loss;
            bool is_sent = send_with_labels(scratch, wants_backtrace(site, payload->place));
            note_outcome(process, is_sent, follows_loss);
        }
    }
    count(COUNT_BPF_NANOSECONDS, bpf_ktime_get_ns() - now);
    return 0;
}

/*
 * Runs before take_probe where a probe has text, which may lie on a page that is not in memory yet.
 * A program that may wait for a page cannot do the rest on all kernels.
 */
SEC("uprobe.s")
int touch_texts(void *context)
{
    __u32 key = bpf_get_attach_cookie(context);
    const struct probe_site *site = bpf_map_lookup_elem(&probe_sites, &key);
    if (!site || !target_pid(bpf_get_current_task_btf()))
        return 0;
    struct hit hit = {0};
    read_operands(&hit, site, context);
    for (int i = 0; i < OPERANDS_MAX; i++) {
        char byte;
        if (site->operands[i].is_text && !bpf_copy_from_user(&byte, 1, (char *)hit.values[i]))
            bpf_copy_from_user(&byte, 1, (char *)hit.values[i] + PROBE_TEXT_SIZE - 1);
    }
    return 0;
}

/* A child has its parent's modules at the same addresses, and fires no probe to say so. */
SEC("tp_btf/sched_process_fork")
int BPF_PROG(inherit_modules, struct task_struct *parent, struct task_struct *child)
{
    if (child->pid != child->tgid)
        return 0;
    const struct instrumented *from =
        bpf_task_storage_get(&instrumented, parent->group_leader, NULL, 0);
    if (!from || from->image != task_image(parent))
        return 0;
    struct instrumented *to = find_process(child);
    if (to)
        __builtin_memcpy(to->modules, from->modules, sizeof to->modules);
    return 0;
}

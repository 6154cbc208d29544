/*
 * Sampled allocations. A block is chosen with a chance that grows with its size, and stands for the
 * bytes that make the estimate unbiased. Only chosen blocks are remembered, and only their frees
 * are sent. Where one of the allocator's functions calls another, the inner one counts.
 */
#include "bpf/allocations.h"
#include "bpf/pressure.bpf.h"
#include "bpf/walk.bpf.h"

#define BLOCKS_MAX 262144
#define BLOCK_BYTES_MAX (1ULL << 38) /* more is a request that fails, or mere address space */
#define SAMPLED_BYTES 4096
#define SAMPLES_IN_SLICE 1000

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, BLOCKS_MAX);
    __type(key, struct block_key);
    __type(value, __u64);
} blocks SEC(".maps");

struct call {
    __u64 size;   /* 0 outside of a call */
    __u64 result; /* where the address will be stored, or 0 if it is returned */
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct call);
} calls SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct pressure);
} pressures SEC(".maps");

static __noinline void note_free(struct task_struct *task, __u64 address)
{
    struct block_key key = {task_image(task), address};
    const __u64 *found = address ? bpf_map_lookup_elem(&blocks, &key) : NULL;
    if (!found)
        return;
    struct allocation_payload payload = {address, -*found};
    bpf_map_delete_elem(&blocks, &key);
    if (!record_send(own_ring(), RECORD_ALLOCATION, task, visible_pid(task), bpf_ktime_get_ns(),
                     (const __u64 *)&payload, sizeof payload))
        count(COUNT_ALLOCATIONS_LOST, 1);
}

__noinline int note_allocation(__u64 address, __u64 size)
{
    const struct switches *switched = only_value(&switches);
    struct pressure *pressure = only_value(&pressures);
    if (!switched || switched->paused || !pressure || size > BLOCK_BYTES_MAX)
        return 0;
    __u64 now = bpf_ktime_get_ns();
    __u64 interval = pressure_interval(pressure, SAMPLED_BYTES, SAMPLES_IN_SLICE, now);
    if (size < interval && bpf_get_prandom_u32() % interval >= size)
        return 0;
    pressure->sent++;

    struct task_struct *task = bpf_get_current_task_btf();
    struct block_key key = {task_image(task), address};
    __u64 bytes = size < interval ? interval : size;
    void *ring = own_ring();
    struct scratch *scratch =
        ring ? scratch_begin(RECORD_ALLOCATION, task, visible_pid(task), now) : NULL;
    if (!scratch) {
        count(COUNT_ALLOCATIONS_LOST, 1);
        return 0;
    }
    /* A block that cannot be followed must not look like a leak. */
    if (address && bpf_map_update_elem(&blocks, &key, &bytes, BPF_ANY)) {
        count(COUNT_BLOCKS_UNFOLLOWED, 1);
        address = 0;
    }
    *(struct allocation_payload *)(&scratch->record + 1) =
        (struct allocation_payload){address, bytes};
    scratch->size += scratch->record.payload_size = sizeof(struct allocation_payload);
    if (walk_stacks(scratch, NULL, task, ring) && !scratch_submit(scratch, ring))
        count(COUNT_ALLOCATIONS_LOST, 1);
    count(COUNT_BPF_NANOSECONDS, bpf_ktime_get_ns() - now);
    return 0;
}

SEC("uprobe")
int on_entry(const struct registers *saved)
{
    struct task_struct *task = bpf_get_current_task_btf();
    if (!target_pid(task))
        return 0;
    enum allocator_call kind = bpf_get_attach_cookie((void *)saved);
    const volatile __u64 *words = saved->words;
    __u64 first = words[SAVED_ARGUMENT_1];
    __u64 second = words[SAVED_ARGUMENT_2];
    __u64 third = words[SAVED_ARGUMENT_3];
    if (kind == ALLOCATOR_FREE || kind == ALLOCATOR_REALLOC)
        note_free(task, first);
    if (kind == ALLOCATOR_NEW)
        note_allocation(0, first);
    if (kind <= ALLOCATOR_NEW)
        return 0;
    struct call *call = bpf_task_storage_get(&calls, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!call)
        return 0;
    call->result = kind == ALLOCATOR_POSIX_MEMALIGN ? first : 0;
    call->size = kind == ALLOCATOR_MALLOC           ? first
                 : kind == ALLOCATOR_CALLOC         ? first * second
                 : kind == ALLOCATOR_POSIX_MEMALIGN ? third
                                                    : second;
    return 0;
}

SEC("uretprobe")
int on_return(const struct registers *saved)
{
    struct call *call = bpf_task_storage_get(&calls, bpf_get_current_task_btf(), NULL, 0);
    __u64 size = call ? call->size : 0;
    if (!call || !size)
        return 0;
    call->size = 0;
    __u64 address = saved->words[SAVED_RESULT];
    if (call->result &&
        ((int)address || bpf_probe_read_user(&address, sizeof address, (void *)call->result)))
        return 0;
    if (address)
        note_allocation(address, size);
    return 0;
}

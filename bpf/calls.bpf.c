/*
 * Slow file and network calls. A call's start only notes the time; its file, peer and stack are
 * looked up at its end, and only if it becomes a marker. What it reads or writes is never touched.
 */
#include "bpf/calls.h"
#include "bpf/files.bpf.h"
#include "bpf/limit.bpf.h"
#include "bpf/walk.bpf.h"

#define PATH_STEPS_MAX 64
#define NAME_SIZE 256
#define ADDRESS_SIZE_MAX 110 /* of a struct sockaddr_un */
#define MODE_TYPE 0170000
#define MODE_SOCKET 0140000
#define MODE_FILE 0100000
#define MODE_DEVICE 0060000
#define MODE_FOLDER 0040000
#define FAMILY_IPV4 2
#define FAMILY_IPV6 10

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct in6_addr {
};

struct sock_common {
    __u32 skc_daddr;
    __u16 skc_dport;
    unsigned short skc_family;
    struct in6_addr skc_v6_daddr;
};

struct sock {
    struct sock_common __sk_common;
};

struct socket {
    struct sock *sk;
};

#pragma clang attribute pop

const volatile __u8 call_kinds[CALL_NUMBERS];
const volatile __u64 threshold;
const volatile bool wants_files;
const volatile bool wants_other_threads_files;
const volatile bool wants_sockets;

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u64);
} call_starts SEC(".maps");

static __always_inline enum call_kind kind_of(__u64 number)
{
    barrier_var(number);
    return number < CALL_NUMBERS ? call_kinds[number] : CALL_IGNORED;
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_call_start, void *registers, long number)
{
    struct task_struct *task = bpf_get_current_task_btf();
    if (kind_of(number) == CALL_IGNORED || !target_pid(task))
        return 0;
    __u64 *start = bpf_task_storage_get(&call_starts, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (start)
        *start = bpf_ktime_get_ns();
    return 0;
}

struct path_loop {
    struct path_walk walk;
    struct call_payload *payload;
};

static long add_path_part(__u32 index, struct path_loop *loop)
{
    struct call_payload *payload = loop->payload;
    const void *name = NULL;
    payload->is_cut = path_walk_step(&loop->walk, &name);
    __u64 used = payload->size;
    barrier_var(used);
    if (!payload->is_cut || used > CALL_TEXT_SIZE)
        return 1;
    long size = name ? bpf_probe_read_kernel_str(payload->bytes + used, NAME_SIZE, name) : 0;
    payload->size += size > 0 ? size : 0;
    return 0;
}

static __always_inline void describe_peer(struct call_payload *payload, struct file *file)
{
    struct socket *socket = BPF_CORE_READ(file, private_data);
    struct sock *sock = BPF_CORE_READ(socket, sk);
    __u16 *head = (__u16 *)payload->bytes;
    head[0] = BPF_CORE_READ(sock, __sk_common.skc_family);
    head[1] = BPF_CORE_READ(sock, __sk_common.skc_dport);
    *(__u32 *)(head + 2) = BPF_CORE_READ(sock, __sk_common.skc_daddr);
    if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr))
        bpf_core_read(payload->bytes + 8, 16, &sock->__sk_common.skc_v6_daddr);
    payload->subject = SUBJECT_PEER;
    payload->size = head[0] == FAMILY_IPV4 || head[0] == FAMILY_IPV6 ? 24 : sizeof *head;
}

static __always_inline void describe_subject(struct call_payload *payload, enum call_kind kind,
                                             struct task_struct *task, struct file *file)
{
    if (kind == CALL_CONNECT) {
        __u64 size = (__u32)task_register(task, SAVED_ARGUMENT_3);
        barrier_var(size);
        payload->subject = SUBJECT_PEER;
        if (size <= ADDRESS_SIZE_MAX &&
            !bpf_probe_read_user(payload->bytes, size,
                                 (void *)task_register(task, SAVED_ARGUMENT_2)))
            payload->size = size;
    } else if (file && (file_mode(file) & MODE_TYPE) == MODE_SOCKET) {
        describe_peer(payload, file);
    } else if (file) {
        payload->subject = SUBJECT_PATH_PARTS;
        bpf_loop(PATH_STEPS_MAX, add_path_part,
                 &(struct path_loop){path_walk_begin(task, file), payload}, 0);
    } else {
        __u64 first = task_register(task, SAVED_CALL_ARGUMENT_1);
        __u64 second = task_register(task, SAVED_ARGUMENT_2);
        __u64 path = kind == CALL_ON_PATH_AT || kind == CALL_OPEN_AT ? second : first;
        long size = bpf_probe_read_user_str(payload->bytes, CALL_TEXT_SIZE, (void *)path);
        payload->size = size > 0 ? size : 0;
    }
}

static __always_inline struct file *find_file(enum call_kind kind, struct task_struct *task,
                                              long result)
{
    if (kind == CALL_OPEN || kind == CALL_OPEN_AT || kind == CALL_ACCEPT)
        return task_file(task, result);
    /* With an empty path, a call acts on the descriptor before it. */
    char first = 1;
    if (kind == CALL_ON_PATH_AT)
        bpf_probe_read_user(&first, 1, (void *)task_register(task, SAVED_ARGUMENT_2));
    return kind == CALL_ON_DESCRIPTOR || !first
               ? task_file(task, task_register(task, SAVED_CALL_ARGUMENT_1))
               : NULL;
}

static __always_inline bool is_wanted(enum call_kind kind, struct file *file,
                                      struct task_struct *task)
{
    __u16 type = file_mode(file) & MODE_TYPE;
    if (kind == CALL_CONNECT || type == MODE_SOCKET)
        return wants_sockets;
    if (kind == CALL_ACCEPT || (kind == CALL_ON_DESCRIPTOR && type != MODE_FILE &&
                                type != MODE_DEVICE && type != MODE_FOLDER))
        return false;
    return wants_files && (wants_other_threads_files || task->pid == task->tgid);
}

static __noinline struct scratch *begin_call(struct task_struct *task, __u64 number, long result,
                                             __u64 start, __u64 now)
{
    enum call_kind kind = kind_of(number);
    struct file *file = find_file(kind, task, result);
    __u32 pid = target_pid(task);
    void *ring = pid && is_wanted(kind, file, task) ? ring_for_marker(task, now) : NULL;
    struct scratch *scratch = ring ? scratch_begin(RECORD_CALL, task, pid, now) : NULL;
    if (!scratch) {
        count(COUNT_MARKERS_LOST, ring != NULL);
        return NULL;
    }
    struct call_payload *payload = (void *)(&scratch->record + 1);
    *payload = (struct call_payload){start, result, number};
    describe_subject(payload, kind, task, file);
    scratch->size += scratch->record.payload_size = (sizeof *payload + payload->size + 7) / 8 * 8;
    return scratch;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_call_end, void *registers, long result)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u64 *noted = bpf_task_storage_get(&call_starts, task, NULL, 0);
    __u64 start = noted ? *noted : 0;
    if (!noted || !start)
        return 0;
    *noted = 0;
    __u64 now = bpf_ktime_get_ns();
    __u64 number = (__u32)task_call(task);
    enum call_kind kind = kind_of(number);
    if (kind == CALL_IGNORED || (kind < CALL_CONNECT && now - start < threshold))
        return 0;

    struct scratch *scratch = begin_call(task, number, result, start, now);
    void *ring = own_ring();
    if (!scratch)
        return 0;
    if (!ring) {
        scratch_discard(scratch);
        return 0;
    }
    if (walk_stacks(scratch, NULL, task, ring) && !scratch_submit(scratch, ring))
        count(COUNT_MARKERS_LOST, 1);
    count(COUNT_BPF_NANOSECONDS, bpf_ktime_get_ns() - now);
    return 0;
}

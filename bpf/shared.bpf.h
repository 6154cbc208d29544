/* The settings and maps that every program uses. User space gives all programs the same ones. */
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/probes.h"
#include "bpf/records.h"
#include "bpf/rule_table.h"

#define SECOND 1000000000ULL
#define PROCESSES_MAX 16384
#define CGROUPS_MAX 4096

const volatile struct settings settings SEC(".rodata.settings");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct switches);
} switches SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct cpu_state);
} cpu_states SEC(".maps");

/* One ring for each CPU, so that CPUs never contend. User space sets both sizes. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __type(key, __u32);
    __array(
        values, struct {
            __uint(type, BPF_MAP_TYPE_RINGBUF);
            __uint(max_entries, 65536);
        });
} rings SEC(".maps");

/* A bit for each pid. Unlike a hash it cannot fill up, and needs no cleaning when a process ends.
 */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} target_pids SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, CGROUPS_MAX);
    __type(key, __u64);
    __type(value, __u8); /* whether it is skipped */
} known_cgroups SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 65536);
} cgroup_news SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, PROCESSES_MAX);
    __type(key, __u32);
    __type(value, struct code_table);
} code_tables SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct rule_table));
} rule_table SEC(".maps");

/* The kernel frees an entry with its task, so nothing here needs cleaning. */
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct instrumented);
} instrumented SEC(".maps");

/* The value of a map that has only one. */
static __always_inline void *only_value(void *map)
{
    __u32 zero = 0;
    return bpf_map_lookup_elem(map, &zero);
}

static __always_inline void count(enum counter_index index, __u64 amount)
{
    struct cpu_state *state = only_value(&cpu_states);
    /* Atomic because the timer can interrupt a probe's program on the same CPU. */
    if (state)
        __sync_fetch_and_add(&state->counts[index], amount);
}

/* The kernel side as a whole: the only way to read from it and to tell it anything. */
#pragma once

#include "bpf/rule_table.h"
#include "bpf/runtime.h"
#include "capture/cgroups.h"
#include "capture/drain.h"
#include "capture/query.h"
#include "capture/target.h"

struct bpf_object;

struct capture_options {
    struct capture_target target;
    enum unwind_mode unwind;
    struct sampled_event event;
    size_t ring_size; /* for each CPU; a power of two */
};

struct capture;

/* Loads the programs and starts following processes. Sampling waits for capture_set_period. */
struct capture *capture_new(const struct capture_options *options, GError **error);
void capture_free(struct capture *capture);
DEFINE_AUTO(capture)

/* Loads further programs that share the sampler's settings, rings and rules. */
bool capture_load(struct capture *capture, struct bpf_object *object, GError **error);

/* A period of 0 stops sampling. */
void capture_set_period(struct capture *capture, int64_t period);
/* Takes effect as it is written to. */
struct switches *capture_switches(struct capture *capture);

/* With TARGET_PIDS: profiles this process, and those that it starts from now on. */
void capture_add_pid(struct capture *capture, uint32_t pid);
/* False only for a process that TARGET_PIDS leaves out. */
bool capture_may_sample(const struct capture *capture, uint32_t pid);
struct cgroups *capture_cgroups(struct capture *capture);

/* Readable when a drain should not wait for its timer. */
int capture_wakeup_fd(const struct capture *capture);
void capture_drain(struct capture *capture, int64_t until, const struct drain_handlers *handlers);

struct rule_table *capture_rule_table(struct capture *capture);
/* A NULL table removes the process's. */
void capture_set_code_table(struct capture *capture, uint32_t pid, const struct code_table *table);
/* A NULL setup removes the process's. */
void capture_set_runtime_setup(struct capture *capture, struct runtime_key key,
                               const struct runtime_setup *setup);
struct known_functions *capture_known_functions(struct capture *capture);
struct query *capture_query(struct capture *capture);

struct capture_stats {
    uint64_t counts[COUNT_KINDS]; /* since the start, over all CPUs */
    size_t ring_bytes;            /* of all CPUs together, as is the next */
    size_t ring_bytes_used;
    size_t kernel_memory; /* all maps and buffers */
};

struct capture_stats capture_stats(const struct capture *capture);

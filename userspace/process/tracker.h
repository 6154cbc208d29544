/* Which process and thread each id stands for, kept in step with events in time order. */
#pragma once

#include "base/auto.h"
#include "process/process.h"

struct tracker_observer {
    void *context;
    /* `end` is set. Records of a task that is still leaving the kernel may follow. */
    void (*thread_ended)(void *context, struct live_thread *thread);
    void (*process_ended)(void *context, struct live_process *process);
    /* The tracker is about to forget it. */
    void (*process_removed)(void *context, struct live_process *process);
};

struct tracker;

struct tracker *tracker_new(const struct tracker_observer *observer);
void tracker_free(struct tracker *tracker);

struct live_process *tracker_fork(struct tracker *tracker, uint32_t pid, uint32_t parent_pid,
                                  int64_t time);
struct live_process *tracker_exec(struct tracker *tracker, uint32_t pid, const char *name,
                                  int64_t time);
void tracker_exit(struct tracker *tracker, uint32_t pid, uint32_t tid, int64_t time);
/* Events were lost, so any mapping may be stale and any process gone. */
void tracker_distrust(struct tracker *tracker, int64_t time);

/* NULL for a process that has neither been sampled nor started since cprof did. */
struct live_process *tracker_find(struct tracker *tracker, uint32_t pid);
struct live_thread *tracker_find_thread(struct tracker *tracker, uint32_t tid);

/* What a record from the kernel says about the task that it came from. */
struct sighting {
    int64_t time;
    uint32_t pid;
    uint32_t tid;
    uint64_t process_birth;
    uint64_t thread_birth;
    uint64_t image; /* 0 if unknown */
    uint64_t first_stack;
    uint64_t cgroup;
    const char *process_name;
    const char *thread_name;
};

struct live_thread *tracker_see(struct tracker *tracker, const struct sighting *sighting);

/* Forgets what ended a moment ago. */
void tracker_sweep(struct tracker *tracker, int64_t now);
/* Forgets the threads that have no row in this window; a later record brings them back. */
void tracker_forget_idle_threads(struct tracker *tracker, uint32_t window);

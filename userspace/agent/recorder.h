/* The path from the kernel's buffers into the window being filled. */
#pragma once

#include "agent/parts.h"
#include "capture/tasks.h"
#include "process/tracker.h"
#include "unwind/unwinder.h"
#include "unwind/window.h"

/* Takes the records of one kind. The thread has no row until window_thread gives it one. */
struct decoder {
    void (*decode)(void *context, const struct record *record, struct live_thread *thread);
    void *context;
};

/* Drops what the kernel side sent from a cgroup before it was told to skip it. */
struct cgroup_filter {
    bool (*accepts)(void *context, uint64_t cgroup); /* or NULL */
    void *context;
};

struct recorder {
    const struct config *config;
    struct parts *parts;
    struct worker *worker;
    struct capture *capture;
    struct task_lister *tasks;
    struct file_pool *files;
    struct tracker *tracker;
    struct namer *namer;
    struct unwinder *unwinder;
    struct window window;
    struct decoder decoders[RECORD_KINDS];
    struct annotations annotations; /* of the latest record */
    struct cgroup_filter cgroup_filter;
    int64_t sample_weight;
    uint32_t unborn_pid; /* a command that is still a fork of cprof */
    uint64_t changes_lost;
};

struct recorder *recorder_new(const struct config *config, struct parts *parts,
                              struct worker *worker, GError **error);
/* The worker must have finished. */
void recorder_free(struct recorder *recorder);

/* Follows a change of the features. */
void recorder_apply_features(struct recorder *recorder);

/* Takes in everything that happened before `until`. */
void recorder_drain(struct recorder *recorder, int64_t until);
/* The same for records that were made in user space. */
void recorder_take_records(struct recorder *recorder, const struct record **records, size_t count);
/* Whatever adds to the window from a record that took neither way must ask this first. */
bool recorder_accepts_process(const struct recorder *recorder, const struct record *record);

void recorder_begin_window(struct recorder *recorder, int64_t start);
/* The profile belongs to the worker, which will have named its frames before any later task. */
struct profile *recorder_end_window(struct recorder *recorder, int64_t end);

/* Gives the row in `table`, a table of struct sample, its thread, tags and stack. */
void recorder_add_sample(struct recorder *recorder, struct table *table, struct sample sample,
                         const struct record *record, struct live_thread *thread, uint32_t leaf);
/* Puts the record's stack above `floor` into a row, by the end of the drain. Returns its tags. */
uint32_t recorder_add_stack(struct recorder *recorder, struct stack_slot slot,
                            const struct record *record, struct live_thread *thread,
                            uint64_t floor);

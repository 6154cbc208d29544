#include "process/tracker.h"

#include <signal.h>

#include "base/clock.h"
#include "process/procfs.h"

/* A task is still sampled while it tears down its memory, after its exit was reported. */
#define EXIT_GRACE (400 * MILLISECOND)

struct departure {
    uint32_t pid;
    uint32_t tid;
    int64_t time;
};

struct tracker {
    struct tracker_observer observer;
    GHashTable *processes; /* by pid */
    GHashTable *threads;   /* by tid */
    GArray *departures;    /* oldest first */
};

static void thread_destroy(void *pointer)
{
    struct live_thread *thread = pointer;
    process_unref(thread->process);
    g_free(thread);
}

struct tracker *tracker_new(const struct tracker_observer *observer)
{
    struct tracker *tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){
        .observer = *observer,
        .processes = g_hash_table_new(NULL, NULL),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_destroy),
        .departures = g_array_new(FALSE, FALSE, sizeof(struct departure)),
    };
    return tracker;
}

static void retire(struct tracker *tracker, struct live_process *process)
{
    process->retired = true;
    tracker->observer.process_removed(tracker->observer.context, process);
    process_unref(process);
}

void tracker_free(struct tracker *tracker)
{
    g_hash_table_unref(tracker->threads);
    g_autoptr(GList) processes = g_hash_table_get_values(tracker->processes);
    for (GList *node = processes; node; node = node->next)
        retire(tracker, node->data);
    g_hash_table_unref(tracker->processes);
    g_array_unref(tracker->departures);
    g_free(tracker);
}

struct live_process *tracker_find(struct tracker *tracker, uint32_t pid)
{
    return g_hash_table_lookup(tracker->processes, GUINT_TO_POINTER(pid));
}

struct live_thread *tracker_find_thread(struct tracker *tracker, uint32_t tid)
{
    return g_hash_table_lookup(tracker->threads, GUINT_TO_POINTER(tid));
}

static void end_thread(struct tracker *tracker, struct live_thread *thread, int64_t time)
{
    if (thread && !thread->end) {
        thread->end = time;
        tracker->observer.thread_ended(tracker->observer.context, thread);
    }
}

static void end_process(struct tracker *tracker, struct live_process *process, int64_t time)
{
    process->end = time;
    tracker->observer.process_ended(tracker->observer.context, process);
}

/* Puts a new program in the place of whatever had the pid. */
static struct live_process *begin_process(struct tracker *tracker, uint32_t pid, int64_t start,
                                          int64_t now)
{
    struct live_process *old = tracker_find(tracker, pid);
    struct live_process *process = process_new(pid, start);
    if (old) {
        end_thread(tracker, tracker_find_thread(tracker, pid), now);
        g_hash_table_remove(tracker->threads, GUINT_TO_POINTER(pid));
        if (!old->end)
            end_process(tracker, old, now);
        process->parent_pid = old->parent_pid;
        retire(tracker, old);
    }
    g_hash_table_insert(tracker->processes, GUINT_TO_POINTER(pid), process);
    return process;
}

struct live_process *tracker_fork(struct tracker *tracker, uint32_t pid, uint32_t parent_pid,
                                  int64_t time)
{
    struct live_process *child = begin_process(tracker, pid, time, time);
    const struct live_process *parent = tracker_find(tracker, parent_pid);
    child->parent_pid = parent_pid;
    if (parent) {
        address_space_unref(child->space);
        child->space = address_space_ref(parent->space);
        memcpy(child->name, parent->name, sizeof child->name);
    }
    return child;
}

struct live_process *tracker_exec(struct tracker *tracker, uint32_t pid, const char *name,
                                  int64_t time)
{
    struct live_process *process = begin_process(tracker, pid, time, time);
    g_strlcpy(process->name, name, sizeof process->name);
    return process;
}

static void depart(struct tracker *tracker, uint32_t pid, uint32_t tid, int64_t time)
{
    struct departure departure = {pid, tid, time};
    g_array_append_val(tracker->departures, departure);
}

void tracker_exit(struct tracker *tracker, uint32_t pid, uint32_t tid, int64_t time)
{
    struct live_process *process = tracker_find(tracker, pid);
    if (!process)
        return;
    end_thread(tracker, tracker_find_thread(tracker, tid), time);
    /* Other threads may outlive the first. The last exit is then the process's end. */
    if (tid == pid || process->end)
        end_process(tracker, process, time);
    depart(tracker, pid, tid, time);
}

void tracker_distrust(struct tracker *tracker, int64_t time)
{
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, tracker->processes);
    for (struct live_process *process;
         g_hash_table_iter_next(&processes, NULL, (void **)&process);) {
        if (kill((pid_t)process->pid, 0) == 0 || errno != ESRCH)
            process_drop_mappings(process);
        else if (!process->end)
            tracker_exit(tracker, process->pid, process->pid, time);
    }
}

static bool differs(uint64_t known, uint64_t seen)
{
    return known && seen && known != seen;
}

/* Returns whether the name changed. */
static bool take_name(char name[TASK_NAME_SIZE], const char *seen)
{
    bool changed = memcmp(name, seen, TASK_NAME_SIZE - 1) != 0;
    memcpy(name, seen, TASK_NAME_SIZE - 1);
    return changed;
}

static struct live_process *see_process(struct tracker *tracker, const struct sighting *sighting)
{
    struct live_process *process = tracker_find(tracker, sighting->pid);
    if (!process || differs(process->birth, sighting->process_birth))
        process =
            begin_process(tracker, sighting->pid, (int64_t)sighting->process_birth, sighting->time);
    else if (differs(process->image, sighting->image))
        process = begin_process(tracker, sighting->pid, sighting->time, sighting->time);
    process->birth = sighting->process_birth;
    process->cgroup = sighting->cgroup;
    /* In an exec, the task bears the next program's name a moment before that is reported. */
    if (sighting->image || !process->image)
        process->renamed |= take_name(process->name, sighting->process_name);
    if (sighting->image) {
        process->image = sighting->image;
        process->first_stack = sighting->first_stack;
        process->live_tid = sighting->tid;
    }
    return process;
}

/* A thread that has just left the kernel's tables has no id in a nested PID namespace. */
static uint32_t find_departed(struct tracker *tracker, const struct sighting *sighting)
{
    for (guint i = tracker->departures->len; i-- > 0;) {
        const struct departure *gone = &g_array_index(tracker->departures, struct departure, i);
        const struct live_thread *thread = tracker_find_thread(tracker, gone->tid);
        if (gone->pid == sighting->pid && thread &&
            thread->start == (int64_t)sighting->thread_birth)
            return gone->tid;
    }
    return sighting->pid;
}

struct live_thread *tracker_see(struct tracker *tracker, const struct sighting *sighting)
{
    struct live_process *process = see_process(tracker, sighting);
    uint32_t tid = sighting->tid ?: find_departed(tracker, sighting);
    int64_t start = tid == sighting->pid ? process->start
                                         : MAX((int64_t)sighting->thread_birth, process->start);
    struct live_thread *thread = tracker_find_thread(tracker, tid);
    if (!thread || thread->process != process || thread->start != start) {
        thread = g_new(struct live_thread, 1);
        *thread = (struct live_thread){.tid = tid, process_ref(process), start};
        /* First seen on its way out: the exit has been reported already. */
        if (process->end && !sighting->image) {
            thread->end = sighting->time;
            depart(tracker, sighting->pid, tid, sighting->time);
        }
        g_hash_table_insert(tracker->threads, GUINT_TO_POINTER(tid), thread);
    }
    thread->renamed |= take_name(thread->name, sighting->thread_name);
    return thread;
}

static bool outlives_first_thread(const struct live_process *process)
{
    struct procfs_stat stat;
    return kill((pid_t)process->pid, 0) == 0 && procfs_read_stat(process->pid, &stat) &&
           stat.state == 'Z' && stat.threads > 1;
}

void tracker_sweep(struct tracker *tracker, int64_t now)
{
    guint done = 0;
    for (; done < tracker->departures->len; done++) {
        struct departure gone = g_array_index(tracker->departures, struct departure, done);
        if (now - gone.time < EXIT_GRACE)
            break;
        const struct live_thread *thread = tracker_find_thread(tracker, gone.tid);
        if (thread && thread->end && thread->end <= gone.time)
            g_hash_table_remove(tracker->threads, GUINT_TO_POINTER(gone.tid));
        struct live_process *process = tracker_find(tracker, gone.pid);
        if (process && process->end == gone.time && !outlives_first_thread(process)) {
            g_hash_table_remove(tracker->processes, GUINT_TO_POINTER(gone.pid));
            retire(tracker, process_ref(process));
            /* A thread whose exit went unreported must not keep the files open. */
            process_drop_mappings(process);
            process_unref(process);
        }
    }
    g_array_remove_range(tracker->departures, 0, done);
}

static gboolean is_idle(void *tid, void *thread, void *window)
{
    return ((struct live_thread *)thread)->row.window != GPOINTER_TO_UINT(window);
}

void tracker_forget_idle_threads(struct tracker *tracker, uint32_t window)
{
    g_hash_table_foreach_remove(tracker->threads, is_idle, GUINT_TO_POINTER(window));
}

#include "base/worker.h"

#include <glib.h>

struct worker {
    GThread *thread;
    GAsyncQueue *tasks;
};

struct task {
    void (*run)(void *context, void *item); /* NULL ends the thread */
    void *context;
    void *item;
};

static void *run_tasks(void *tasks)
{
    for (;;) {
        g_autofree struct task *task = g_async_queue_pop(tasks);
        if (!task->run)
            return NULL;
        task->run(task->context, task->item);
    }
}

struct worker *worker_new(const char *name)
{
    struct worker *worker = g_new(struct worker, 1);
    worker->tasks = g_async_queue_new();
    worker->thread = g_thread_new(name, run_tasks, worker->tasks);
    return worker;
}

void worker_free(struct worker *worker)
{
    worker_add(worker, NULL, NULL, NULL);
    g_thread_join(worker->thread);
    g_async_queue_unref(worker->tasks);
    g_free(worker);
}

void worker_add(struct worker *worker, void (*run)(void *context, void *item), void *context,
                void *item)
{
    g_async_queue_push(worker->tasks,
                       g_memdup2(&(struct task){run, context, item}, sizeof(struct task)));
}

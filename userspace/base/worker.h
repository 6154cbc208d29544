/* A background thread that runs tasks one at a time, in the order given. */
#pragma once

struct worker;

struct worker *worker_new(const char *name);
/* Waits for all tasks first. */
void worker_free(struct worker *worker);
void worker_add(struct worker *worker, void (*run)(void *context, void *item), void *context,
                void *item);

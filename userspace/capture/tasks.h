/* Asking the kernel which threads are targets now. Safe from any thread. */
#pragma once

#include "capture/capture.h"

struct task_lister;

/* The program is loaded on first use. */
struct task_lister *task_lister_new(struct capture *capture);
void task_lister_free(struct task_lister *lister);

/*
 * The struct task_entry of each thread of one process, or with 0 of all. The array is empty, after
 * a warning, if the kernel refuses.
 */
GArray *task_lister_run(struct task_lister *lister, uint32_t pid);

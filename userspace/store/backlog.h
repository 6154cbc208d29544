/*
 * The windows that one destination has yet to get. Its file lists each run that was recorded for
 * the destination, with the number of the first window still to send. So a step of the clock hides
 * no window, and one that was recorded for nobody is sent to nobody.
 */
#pragma once

#include "store/store.h"

/* Safe from any thread. */
struct backlog;

/* Finds what earlier runs left, and notes that all windows of `run` will be due. */
struct backlog *backlog_open(struct store *store, const char *destination, uint64_t run,
                             GError **error);
void backlog_free(struct backlog *backlog);

void backlog_add(struct backlog *backlog, const char *name);
/* Returns whether the window was waiting. */
bool backlog_remove(struct backlog *backlog, const char *name);
/* A copy of the name that has `index` others before it, or NULL. */
char *backlog_peek(struct backlog *backlog, unsigned index);
unsigned backlog_length(struct backlog *backlog);

/* Writes the file. For one thread at a time. */
bool backlog_save(struct backlog *backlog, GError **error);

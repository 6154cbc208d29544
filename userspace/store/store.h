/* The data folder: one file for each closed window. */
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "profile/profile.h"

#define STORE_DEFAULT_PATH "cprof.data"
#define STORE_WINDOW_ENDING ".cprof"

/* A data folder that is open for recording. */
struct store;

/*
 * Creates the folder if need be, proves that it can be written, locks out other recorders and
 * removes what a killed one left half written.
 */
struct store *store_open(const char *path, const struct file_owner *owner, GError **error);
void store_free(struct store *store);
DEFINE_AUTO(store)

/* The folder, for files that go beside the windows. */
struct folder *store_folder(struct store *store);

/* A window's NAME, without an ending. Names sort by time and do not collide across runs. */
char *store_window_name(const struct profile *window);

struct window_number {
    uint32_t run; /* the short form */
    uint32_t sequence;
};

/* If the file's name begins with a window's NAME, returns what follows that; else NULL. */
const char *store_parse_name(const char *file, struct window_number *number);
/* The files that begin with a NAME and have this ending, oldest first. */
GPtrArray *store_list(struct store *store, const char *ending, GError **error);
/* One window by its NAME. */
struct profile *store_read(struct store *store, const char *name, GError **error);

/* Writes NAME.cprof, all or nothing. Readers refuse one that holds more than 1 GiB of rows. */
bool store_write(struct store *store, const struct profile *window, GError **error);

/* Merges every window that this folder holds of a run, and warns of each damaged one. */
struct profile *store_read_run(struct store *store, uint64_t run, GError **error);

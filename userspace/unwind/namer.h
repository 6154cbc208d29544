/*
 * Names for native frames. While a window fills, such a frame is only a file and an offset. Each
 * file's distinct offsets are looked up together, on the worker, when the file or the window
 * closes.
 */
#pragma once

#include "base/worker.h"
#include "process/file.h"
#include "profile/profile.h"

struct namer;

struct namer *namer_new(struct worker *worker, const struct binary_reader_options *options);
/* The worker must have finished. */
void namer_free(struct namer *namer);

/* A frame without a function, which stands in until namer_close_window. */
uint32_t namer_frame(struct namer *namer, struct profile *profile, struct file *file,
                     uint32_t offset);
void namer_close_file(struct namer *namer, struct file *file);
/* Has the worker name all frames of the profile, which belongs to the worker from now on. */
void namer_close_window(struct namer *namer, struct profile *profile);

/* Holds for the lookups that are not yet queued. */
void namer_set_options(struct namer *namer, const struct binary_reader_options *options);

/* Only for the worker to ask. */
struct binary_reader_cost namer_cost(struct namer *namer);

/* A thread that sends one destination's backlog, and tries again until the server takes it. */
#pragma once

#include "store/store.h"
#include "upload/sender.h"

struct uploader;

struct upload_status {
    const char *destination;
    int64_t waiting; /* windows, as are the next three */
    int64_t sent;
    int64_t refused;
    int64_t lost; /* removed, damaged or never stored */
    int64_t retries;
    int64_t bytes;
    int64_t last_success; /* Unix time, or 0 */
    char problem[400];    /* empty when the last try worked */
};

/* Takes over the sender. Each window's first try waits for a random time up to `jitter`. */
struct uploader *uploader_start(struct sender *sender, struct store *store, uint64_t run,
                                int64_t jitter, GError **error);
/* Sends without delay what waits, and gives up at `deadline` on the monotonic clock. */
void uploader_wind_up(struct uploader *uploader, int64_t deadline);
/* Waits for the end that uploader_wind_up set. */
void uploader_join(struct uploader *uploader);
void uploader_free(struct uploader *uploader);

/* These are safe from any thread. */
void uploader_add(struct uploader *uploader, const char *name);
/* A window is about to be removed. */
void uploader_withdraw(struct uploader *uploader, const char *name);
/* A window could not be stored. */
void uploader_count_loss(struct uploader *uploader);
/* Ends the wait of jitter or backoff, though not one that the server asked for. */
void uploader_hurry(struct uploader *uploader);
struct upload_status uploader_status(struct uploader *uploader);

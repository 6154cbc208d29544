#include "upload/uploader.h"

#include <malloc.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "store/backlog.h"

/* After this many errors for one window, the next is tried, to see which is at fault. */
#define ERRORS_BEFORE_OVERTAKING 5
#define TRIES_AFTER_OVERTAKING 3
#define LOSS_REPORT_INTERVAL (10 * MINUTE)

struct uploader {
    struct sender *sender;
    struct store *store;
    struct backlog *backlog;
    int64_t jitter;
    GThread *thread;

    GMutex lock; /* for the fields down to the next gap */
    GCond changed;
    int64_t next_try; /* monotonic, as the next three */
    int64_t server_ready;
    int64_t deadline;
    int64_t next_loss_report;
    struct upload_status status;

    struct shipment *shipment;
    unsigned failures;   /* in a row */
    unsigned errors;     /* answers to the oldest window that blame the server */
    unsigned last_tries; /* left to a window that was overtaken */
    long logged_refusal;
    bool cannot_save;
};

static void count_loss(struct uploader *uploader, const char *name, const char *why)
{
    LOCK(&uploader->lock);
    uploader->status.lost++;
    if (clock_monotonic() < uploader->next_loss_report)
        return;
    uploader->next_loss_report = clock_monotonic() + LOSS_REPORT_INTERVAL;
    log_warning("%s will not get %s: %s (%" G_GINT64_FORMAT " lost so far)",
                uploader->status.destination, name, why, uploader->status.lost);
}

static void save_position(struct uploader *uploader)
{
    g_autoptr(GError) error = NULL;
    if (!backlog_save(uploader->backlog, &error) && !uploader->cannot_save)
        log_warning("%s; a restart may repeat or miss uploads", error->message);
    uploader->cannot_save = error;
}

/* One at a time, so that memory does not grow with the number of destinations. */
static struct shipment *pack(struct uploader *uploader, const char *name, GError **error)
{
    static GMutex packing;
    LOCK(&packing);
    AUTO(profile) window = store_read(uploader->store, name, error);
    struct shipment *shipment = window ? sender_pack(uploader->sender, window, error) : NULL;
    if (shipment) {
        g_free(shipment->name);
        shipment->name = g_strdup(name);
    }
    return shipment;
}

static void record_verdict(struct uploader *uploader, const struct verdict *verdict)
{
    LOCK(&uploader->lock);
    struct upload_status *status = &uploader->status;
    bool must_retry = verdict->outcome == OUTCOME_RETRY;
    if (must_retry && !uploader->failures)
        log_warning("cannot upload to %s, and will try again: %s", status->destination,
                    verdict->reason);
    else if (verdict->outcome == OUTCOME_REFUSED && verdict->status != uploader->logged_refusal)
        log_warning("%s refused %s: %s", status->destination, uploader->shipment->name,
                    verdict->reason);
    else if (verdict->outcome == OUTCOME_SENT && uploader->failures)
        log_info("uploads to %s work again", status->destination);
    if (!must_retry)
        uploader->logged_refusal = verdict->status;
    uploader->failures = must_retry ? uploader->failures + 1 : 0;
    g_strlcpy(status->problem, verdict->reason ?: "", sizeof status->problem);
    status->bytes += (int64_t)verdict->bytes_sent;
    status->retries += must_retry;
    status->refused += verdict->outcome == OUTCOME_REFUSED;
    if (verdict->outcome == OUTCOME_SENT) {
        status->sent++;
        status->last_success = clock_unix();
    }
    if (must_retry) {
        uploader->server_ready = clock_monotonic() + verdict->retry_after;
        uploader->next_try = uploader->server_ready + http_backoff(uploader->failures);
    }
}

/* A window on which the server chokes is given up once a later one has gone through. */
static void watch_for_bad_window(struct uploader *uploader, struct verdict *verdict, bool overtakes)
{
    if (overtakes) {
        uploader->errors = 0;
        uploader->last_tries = verdict->outcome == OUTCOME_SENT ? TRIES_AFTER_OVERTAKING : 0;
    } else if (verdict->outcome != OUTCOME_RETRY) {
        uploader->errors = uploader->last_tries = 0;
    } else if (verdict->status >= 500 && verdict->status != 503) {
        uploader->errors++;
        if (uploader->last_tries && !--uploader->last_tries) {
            verdict->outcome = OUTCOME_REFUSED;
            uploader->errors = 0;
        }
    }
}

static void try_next(struct uploader *uploader)
{
    char *later =
        uploader->errors >= ERRORS_BEFORE_OVERTAKING ? backlog_peek(uploader->backlog, 1) : NULL;
    g_autofree char *name = later ?: backlog_peek(uploader->backlog, 0);
    if (uploader->shipment && g_strcmp0(uploader->shipment->name, name) != 0)
        g_clear_pointer(&uploader->shipment, shipment_free);
    g_autoptr(GError) error = NULL;
    if (!name)
        return;
    if (!uploader->shipment && !(uploader->shipment = pack(uploader, name, &error))) {
        if (backlog_remove(uploader->backlog, name))
            count_loss(uploader, name, error->message);
        return;
    }
    AUTO(verdict) verdict = sender_try(uploader->sender, uploader->shipment);
    watch_for_bad_window(uploader, verdict, later);
    if (verdict->outcome != OUTCOME_RETRY) {
        backlog_remove(uploader->backlog, name);
        save_position(uploader);
    }
    record_verdict(uploader, verdict);
    if (verdict->outcome != OUTCOME_RETRY)
        g_clear_pointer(&uploader->shipment, shipment_free);
    malloc_trim(0);
}

/* False when it is time to end. */
static bool await_turn(struct uploader *uploader)
{
    LOCK(&uploader->lock);
    for (;;) {
        int64_t now = clock_monotonic();
        int64_t due = backlog_length(uploader->backlog) ? MAX(uploader->next_try, now) : INT64_MAX;
        if (uploader->deadline != INT64_MAX && due >= uploader->deadline)
            return false;
        if (due == now)
            return true;
        g_cond_wait_until(&uploader->changed, &uploader->lock,
                          g_get_monotonic_time() + MIN(due - now, DAY) / MICROSECOND + 1);
    }
}

static void *run(void *uploader)
{
    while (await_turn(uploader))
        try_next(uploader);
    return NULL;
}

static void delay_first_try(struct uploader *uploader)
{
    int64_t delay = (int64_t)(g_random_double() * (double)uploader->jitter);
    uploader->next_try = MAX(uploader->server_ready, clock_monotonic() + delay);
}

struct uploader *uploader_start(struct sender *sender, struct store *store, uint64_t run_id,
                                int64_t jitter, GError **error)
{
    struct uploader *uploader = g_new(struct uploader, 1);
    *uploader = (struct uploader){sender, store, .jitter = jitter, .deadline = INT64_MAX,
                                  .status.destination = sender->address->shown};
    uploader->backlog = backlog_open(store, sender->address->id, run_id, error);
    if (!uploader->backlog) {
        uploader_free(uploader);
        return NULL;
    }
    save_position(uploader);
    delay_first_try(uploader);
    uploader->thread = g_thread_new("cprof-upload", run, uploader);
    return uploader;
}

void uploader_hurry(struct uploader *uploader)
{
    LOCK(&uploader->lock);
    uploader->next_try = uploader->server_ready;
    g_cond_signal(&uploader->changed);
}

void uploader_wind_up(struct uploader *uploader, int64_t deadline)
{
    http_client_set_deadline(uploader->sender->client, deadline);
    LOCK(&uploader->lock);
    uploader->deadline = deadline;
    uploader->next_try = uploader->server_ready;
    g_cond_signal(&uploader->changed);
}

void uploader_join(struct uploader *uploader)
{
    g_thread_join(g_steal_pointer(&uploader->thread));
}

void uploader_free(struct uploader *uploader)
{
    if (uploader->thread) {
        uploader_wind_up(uploader, 0);
        uploader_join(uploader);
    }
    g_clear_pointer(&uploader->shipment, shipment_free);
    g_clear_pointer(&uploader->backlog, backlog_free);
    sender_free(uploader->sender);
    g_free(uploader);
}

void uploader_add(struct uploader *uploader, const char *name)
{
    LOCK(&uploader->lock);
    if (!backlog_length(uploader->backlog))
        delay_first_try(uploader);
    backlog_add(uploader->backlog, name);
    g_cond_signal(&uploader->changed);
}

void uploader_withdraw(struct uploader *uploader, const char *name)
{
    if (backlog_remove(uploader->backlog, name))
        count_loss(uploader, name, "it was removed to keep the data folder within its limits");
}

void uploader_count_loss(struct uploader *uploader)
{
    count_loss(uploader, "a window", "it could not be stored");
}

struct upload_status uploader_status(struct uploader *uploader)
{
    LOCK(&uploader->lock);
    uploader->status.waiting = backlog_length(uploader->backlog);
    return uploader->status;
}

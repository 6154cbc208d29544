/*
 * usage: simulate story FOLDER HOST          four small windows whose contents tests know
 *        simulate host FOLDER MINUTES BUSY   a 64-core host at 97 Hz, BUSY percent in use
 */
#include <math.h>
#include <stdio.h>

#include "profile/merge.h"
#include "store/store.h"
#include "tests/unit/examples.h"

#define CORES 64
#define FREQUENCY 97
#define SERVICES 20
#define PODS 100
#define THREADS_IN_POD 8
#define STACKS_IN_SERVICE 2500
#define FUNCTIONS_IN_SERVICE 1000
#define HOSTILE                                                                                    \
    EXAMPLE_HOSTILE "<!--<img src=x onerror=alert(1)>\033[2J\xef\xbf\xbf\xe2\x80\xae\xe2\x80\xac&"

static uint32_t tag(struct profile *profile, uint32_t tags, const char *key, const char *value)
{
    return profile_set_tag(profile, tags, profile_intern(profile, key),
                           profile_intern(profile, value));
}

static uint32_t add_thread(struct profile *profile, const char *name, const char *pod, uint32_t pid,
                           uint32_t tid)
{
    uint32_t thread = example_thread(profile, name, pid, tid, 1);
    uint32_t tags = tag(profile, tag(profile, NONE, "pod", pod), "namespace", "shop");
    tags = tag(profile, tags, "container", name);
    profile_processes(profile)[profile_threads(profile)[thread].process].tags = tags;
    return thread;
}

static uint32_t at_line(struct profile *profile, const char *callers, uint32_t line)
{
    struct function function = {profile_intern(profile, "scan"),
                                .file = profile_intern(profile, "/src/db.c")};
    struct frame frame = {table_intern(&profile->functions, &function), .line = line};
    return profile_push_frame(profile, example_stack(profile, callers),
                              table_intern(&profile->frames, &frame));
}

static void add_markers(struct profile *window, uint32_t thread)
{
    struct field path = {.key = profile_intern(window, "path"), .format = FIELD_URL};
    struct marker_type type = {profile_intern(window, "request"),
                               .fields = table_intern(&window->fields, &path)};
    uint32_t request = table_intern(&window->marker_types, &type);
    for (int i = 1; i <= 100; i++) {
        int64_t start = window->start + i * MILLISECOND;
        struct value value = {.text = profile_intern(window, i > 90 ? "/slow" : "/quick")};
        table_append(&window->markers,
                     &(struct marker){start, start + i * MILLISECOND, 0, thread, request,
                                      MARKER_INTERVAL,
                                      .values = table_append(&window->values, &value)});
    }
    struct marker job = {.pair = 7, .thread = thread};
    job.marker_type =
        table_intern(&window->marker_types, &(struct marker_type){profile_intern(window, HOSTILE)});
    if (window->sequence % 2)
        job.phase = MARKER_CLOSE, job.end = window->start + SECOND;
    else
        job.phase = MARKER_OPEN, job.start = window->end - SECOND;
    table_append(&window->markers, &job);
}

/* Two runs of two minutes. In the second, `parse` takes twice as long and `render` 1% longer. */
static struct profile *story_window(uint32_t minute, const char *host)
{
    bool is_new = minute >= 2;
    struct profile *window = example_window((is_new ? 0xb0000000 : 0xa0000000) + *host, minute);
    profile_set_fact(window, FACT_HOST, FACT_HOSTNAME, host);
    uint32_t web = add_thread(window, "web", "web-1", 10, 10);
    uint32_t worker = add_thread(window, "web", "web-1", 10, 11);
    uint32_t db = add_thread(window, "db", "db-0", 20, 20);
    uint32_t label = profile_push_frame(window, example_stack(window, "main"),
                                        profile_named_frame(window, FUNCTION_LABEL, "checkout"));
    uint32_t render =
        profile_push_frame(window, label, profile_named_frame(window, FUNCTION_NATIVE, "render"));
    uint32_t parse = example_stack(window, "main/serve/parse");
    uint32_t hostile =
        profile_push_frame(window, NONE, profile_named_frame(window, FUNCTION_NATIVE, HOSTILE));
    example_samples(window, (struct sample){.thread = web, .stack = parse}, 0,
                    is_new ? 2000 : 1000);
    example_samples(window,
                    (struct sample){.thread = worker,
                                    .stack = render,
                                    .tags = tag(window, NONE, "tenant", "acme")},
                    10 * SECOND, is_new ? 505 : 500);
    example_samples(window,
                    (struct sample){.thread = db, .stack = at_line(window, "main/walk/walk", 7)},
                    30 * SECOND, 300);
    example_samples(window, (struct sample){.thread = db, .stack = at_line(window, "main", 9)},
                    40 * SECOND, 100);
    example_samples(
        window,
        (struct sample){.thread = add_thread(window, HOSTILE, HOSTILE, 30, 30), .stack = hostile},
        50 * SECOND, 100);
    table_append(&window->waits, &(struct sample){window->start, 3 * SECOND, db, parse});
    table_append(&window->allocations,
                 &(struct allocation){window->start, 4096, minute + 1, web, parse});
    if (minute % 2)
        table_append(&window->allocations,
                     &(struct allocation){window->start, -4096, minute, worker, parse});
    add_markers(window, web);
    profile_add_tally(window, TALLY_ADVICE, "libcheckout.so is stripped of names", 500);
    return window;
}

static uint32_t stacks[SERVICES][STACKS_IN_SERVICE];

/* The code and threads that all windows of the host draw on. */
static struct profile *make_host(GRand *random)
{
    struct profile *host = example_window(1, 0);
    for (int service = 0; service < SERVICES; service++) {
        for (int i = 1; i < STACKS_IN_SERVICE; i++) {
            uint32_t stack = stacks[service][g_rand_int_range(random, 0, i)];
            for (int more = g_rand_int_range(random, 1, 6); more > 0; more--) {
                int number = g_rand_int_range(random, 0, FUNCTIONS_IN_SERVICE);
                g_autofree char *name =
                    g_strdup_printf("service%d::Handler%d::step", service, number);
                struct function function = {profile_intern(host, name)};
                struct frame frame = {table_intern(&host->functions, &function),
                                      .address =
                                          number * 512 + g_rand_int_range(random, 0, 4) * 37};
                stack = profile_push_frame(host, stack, table_intern(&host->frames, &frame));
            }
            stacks[service][i] = stack;
        }
    }
    for (int i = 0; i < PODS * THREADS_IN_POD; i++) {
        int pod = i / THREADS_IN_POD;
        g_autofree char *name = g_strdup_printf("service%d", pod % SERVICES);
        g_autofree char *pod_name = g_strdup_printf("%s-%d", name, pod / SERVICES);
        add_thread(host, name, pod_name, 1000 + pod * THREADS_IN_POD, 1000 + i);
    }
    return host;
}

static struct profile *host_window(struct profile *host, GRand *random, uint32_t minute, int busy)
{
    struct profile *window = example_window(1, minute);
    host->start = window->start;
    host->end = window->end;
    host->sequence = minute;
    host->period = window->period = SECOND / FREQUENCY;
    table_truncate(&host->samples, 1);
    int count = CORES * FREQUENCY * 60 * busy / 100;
    for (int i = 0; i < count; i++) {
        int thread = (int)(pow(g_rand_double(random), 2) * PODS * THREADS_IN_POD);
        int rank = 1 + (int)(pow(g_rand_double(random), 4) * (STACKS_IN_SERVICE - 1));
        int64_t offset = MINUTE / MICROSECOND * i / count * MICROSECOND;
        table_append(&host->samples,
                     &(struct sample){host->start + offset, host->period, 1 + thread,
                                      stacks[thread / THREADS_IN_POD % SERVICES][rank]});
    }
    profile_merge_events(window, host);
    return window;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    bool is_story = argc == 4 && g_str_equal(argv[1], "story");
    if (!is_story && argc != 5)
        return 2;
    AUTO(store) store = store_open(argv[2], NULL, &error);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    AUTO(profile) host = is_story ? NULL : make_host(random);
    int minutes = is_story ? 4 : atoi(argv[3]);
    AUTO(profile) window = NULL;
    for (int minute = 0; minute < minutes && !error; minute++) {
        /* Drawing samples is the slow part, so a long history repeats each ten times. */
        if (is_story || minute % 10 == 0) {
            g_clear_pointer(&window, profile_free);
            window = is_story ? story_window(minute, argv[3])
                              : host_window(host, random, minute, atoi(argv[4]));
        } else {
            TABLE_FOREACH (struct sample, sample, &window->samples)
                sample->time += MINUTE;
            window->start += MINUTE;
            window->end += MINUTE;
            window->sequence++;
        }
        store_write(store, window, &error);
    }
    return error ? fprintf(stderr, "%s\n", error->message) > 0 : 0;
}

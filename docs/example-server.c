/*
 * A small server that uses all of cprof.h, and a client that keeps it busy.
 *
 *     cc -O2 -pthread -Iinclude docs/example-server.c -o server
 *     sudo cprof -o server.json.gz -- ./server 300
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cprof.h"

#define WORKERS 2

struct request {
    uint64_t flow;
    char tenant[16];
    char path[32];
};

struct job {
    struct request request;
    uint64_t task;
    uint64_t cause;
};

static int connection[2];
static int jobs[2];
static pid_t acceptor_tid;

static __attribute__((noinline)) void compute(long rounds)
{
    for (volatile long i = 0; i < rounds * 100000; i++)
        continue;
}

static __attribute__((noinline)) void query(const char *sql, long rounds)
{
    CPROF_LABEL_TEXT_IN("Database", "Read", "query", sql);
    CPROF_SPAN("query", CPROF_STR("sql", sql), CPROF_CATEGORY("Database", "Read"));
    compute(rounds);
}

static __attribute__((noinline)) void render(void)
{
    CPROF_LABEL_IN("Rendering", "", "render");
    compute(5);
}

static void handle(const struct job *job)
{
    const struct request *request = &job->request;
    CPROF_TASK("handle", job->task);
    CPROF_TAG("tenant", request->tenant);
    CPROF_LABEL("request");
    CPROF_MARK_PHASE(request->flow, "work");
    if (strcmp(request->path, "/report") == 0) {
        CPROF_MARK("cache miss", CPROF_PATH("key", request->path), CPROF_LEVEL("warning"),
                   CPROF_CAUSE(job->cause), CPROF_ON_THREAD(acceptor_tid));
        query("SELECT * FROM orders", 10000);
        cprof_save();
    } else {
        query("SELECT name FROM users WHERE id = ?", 10);
    }
    render();
    CPROF_MARK_END(request->flow, "request", CPROF_INT("status", 200), CPROF_BYTES("sent", 5120));
}

static void *work(void *name)
{
    cprof_set_thread_name(name);
    for (struct job job;;) {
        cprof_idle_begin();
        ssize_t size = read(jobs[0], &job, sizeof job);
        cprof_idle_end();
        if (size <= 0)
            return NULL;
        CPROF_COUNTER_ADD("queue", -1);
        handle(&job);
        if (write(connection[0], &job.request, sizeof job.request) < 0)
            return NULL;
    }
}

static void accept_requests(void)
{
    long accepted = 0;
    for (struct job job; read(connection[0], &job.request, sizeof job.request) > 0;) {
        uint64_t id = job.request.flow;
        CPROF_MARK_START(id, "request", CPROF_URL("url", job.request.path), CPROF_FLOW(id),
                         CPROF_ON_TIMELINE());
        CPROF_MARK_PHASE(id, "queue");
        CPROF_COUNTER_ADD("queue", 1);
        CPROF_COUNTER_SET("accepted", ++accepted);
        job.cause = cprof_capture_backtrace();
        job.task = cprof_task_queued("handle");
        if (write(jobs[1], &job, sizeof job) < 0)
            return;
    }
}

static void run_client(int requests)
{
    cprof_set_process_name("example-server's client");
    for (int i = 0; i < requests; i++) {
        struct request request = {.flow = cprof_new_id()};
        strcpy(request.tenant, i % 3 ? "acme" : "globex");
        strcpy(request.path, i == requests / 2 ? "/report" : "/profile");
        CPROF_FRAME(i);
        CPROF_MARK("send", CPROF_FLOW(request.flow), CPROF_BACKTRACE());
        if (write(connection[1], &request, sizeof request) < 0 ||
            read(connection[1], &request, sizeof request) < 0)
            return;
        CPROF_MARK("receive", CPROF_FLOW_END(request.flow));
    }
}

int main(int argc, char **argv)
{
    cprof_pause();
    compute(100); /* warming up is not worth recording */
    cprof_resume();
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, connection) != 0)
        return 1;
    pid_t client = fork();
    close(connection[client != 0]);
    if (client == 0) {
        run_client(argc > 1 ? atoi(argv[1]) : 300);
        return 0;
    }
    if (pipe(jobs) != 0)
        return 1;
    acceptor_tid = gettid();
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work,
                       i ? "request worker number 2" : "request worker number 1");
    accept_requests();
    close(jobs[1]);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    wait(NULL);
    puts(cprof_is_active() ? "done, and profiled" : "done");
}

/* usage: markers SCENE [COUNT] */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../burn.h"
#include "cprof.h"

static long count;

static void await_line(const char *said)
{
    puts(said);
    fflush(stdout);
    getchar();
}

FRAME static void fields(void)
{
    static char text[5000];
    memset(text, 'y', sizeof text - 1);
    CPROF_MARK("first");
    CPROF_MARK("all", CPROF_STR("s", "a\"b"), CPROF_INT("i", -7), CPROF_REAL("r", 2.5),
               CPROF_BYTES("b", 1L << 40), CPROF_DURATION("d", 1500000),
               CPROF_URL("u", "http://x/"), CPROF_PATH("p", "/tmp"), CPROF_LEVEL("error"),
               CPROF_CATEGORY("Cache", ""), CPROF_BACKTRACE());
    CPROF_MARK("long", CPROF_STR("a", text), CPROF_STR("b", text), CPROF_STR("c", NULL),
               CPROF_INT("n", 1));
    CPROF_MARK_END(77, "never started");
    CPROF_MARK_START(78, "never ended");
}

static void *end_elsewhere(void *unused)
{
    CPROF_MARK_END(1, "download", CPROF_INT("status", 200));
    return unused;
}

FRAME static void crossing(void)
{
    uint64_t cause = cprof_capture_backtrace();
    CPROF_MARK_START(1, "download", CPROF_BACKTRACE());
    CPROF_COUNTER_SET_BYTES("cache", 4096);
    await_line("started");
    pthread_t thread;
    pthread_create(&thread, NULL, end_elsewhere, NULL);
    pthread_join(thread, NULL);
    CPROF_MARK("effect", CPROF_CAUSE(cause));
}

FRAME static void loop(void)
{
    for (long i = 0; i < count; i++)
        CPROF_MARK("tick", CPROF_INT("i", i), CPROF_STR("s", i % 2 ? "odd" : "an even number"));
}

FRAME static void count_up(void)
{
    for (long i = 0; i < count; i++)
        CPROF_COUNTER_ADD("sum", 2);
    usleep(1100000);
    CPROF_COUNTER_ADD("sum", -1);
}

FRAME static void names(void)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", i);
        CPROF_MARK(name);
    }
}

FRAME static void late(void)
{
    while (!cprof_is_active())
        usleep(1000);
    await_line("active");
    while (cprof_is_active()) {
        CPROF_MARK("found");
        usleep(1000);
    }
}

/* What another language would send. */
FRAME static void raw(void)
{
    cprof_emit_v1_("\x93\x01\xa3one\x00\x96\x01\xa3two\x00\x07\xa1r\x03", 18, 0);
    cprof_emit_v1_("\x93\x01\xa9"
                   "cut",
                   6, 0);
    cprof_emit_v1_("\xdd\x7f\xff\xff\xff", 5, 0);
    cprof_emit_v1_("\x93\x05\xa1x\x00", 5, 0);
    cprof_emit_v1_((void *)8, 5, 0);
    cprof_emit_v1_("", 1 << 20, 0);
    CPROF_MARK("after");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"fields", fields}, {"crossing", crossing}, {"loop", loop}, {"count", count_up},
                  {"names", names},   {"late", late},         {"raw", raw}};
    count = atol(argv[argc - 1]);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    }
}

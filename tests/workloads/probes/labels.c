/* usage: labels SCENE [ARGUMENT]. It is valid C++ too. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../burn.h"
#include "cprof.h"

#define SHORT 0.04

static const char *argument;

FRAME static void spin(double seconds)
{
    burn(seconds);
}

FRAME static void inner(double seconds)
{
    CPROF_LABEL_TEXT_IN("Database", "Read", "query", "SELECT 1");
    CPROF_TAG("tenant", "acme");
    spin(seconds);
}

FRAME static void middle(double seconds)
{
    inner(seconds);
}

FRAME static void nested(void)
{
    CPROF_LABEL("outer");
    CPROF_TAG("tenant", "nobody");
    cprof_label_begin("plain");
    middle(2 * SHORT);
    cprof_label_end();
    spin(2 * SHORT);
}

static jmp_buf escape;

FRAME static void jump(void)
{
    CPROF_LABEL("left by longjmp");
    longjmp(escape, 1);
}

FRAME static void deep(int depth)
{
    CPROF_LABEL("deep");
    if (depth)
        deep(depth - 1);
    else
        spin(SHORT);
}

FRAME static void abuse(void)
{
    CPROF_LABEL("kept");
    for (volatile int i = 0; i < 10000; i++) {
        cprof_label_end();
        if (!setjmp(escape))
            jump();
    }
    deep(500);
    for (int i = 0; i < 500; i++)
        cprof_label_text_begin(NULL, NULL);
    for (int i = 0; i < 600; i++)
        cprof_label_end();
    middle(SHORT);
}

FRAME static void with_text(const char *text)
{
    CPROF_LABEL_TEXT("text", text);
    spin(SHORT);
}

FRAME static void texts(void)
{
    char text[300] = "";
    memset(text, 'x', 253);
    strcpy(text + 253, "\xf0\x9f\x98\x80 cut");
    cprof_set_thread_name("\"quoted\" \xff and far longer than fifteen bytes");
    cprof_set_process_name("a process with a very long name");
    with_text(text);
    with_text("short");
    with_text("\"\\\n\xff</script>");
}

static void *wait_in_label(void *unused)
{
    CPROF_LABEL("opened early");
    char byte;
    puts("waiting");
    fflush(stdout);
    if (read(0, &byte, 1) == 1)
        spin(2 * SHORT);
    return unused;
}

FRAME static void early(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_in_label, NULL);
    pthread_join(thread, NULL);
}

FRAME static void forked(void)
{
    CPROF_LABEL("before fork");
    if (fork() == 0) {
        spin(2 * SHORT);
        _exit(0);
    }
    wait(NULL);
}

FRAME static void loaded(void)
{
    CPROF_LABEL("outer");
    void (*in_library)(double, void (*)(double));
    *(void **)&in_library = dlsym(dlopen(argument, RTLD_NOW | RTLD_LOCAL), "in_library");
    for (int i = 0; i < 20; i++)
        in_library(SHORT, inner);
}

FRAME static void unrecorded(void)
{
    CPROF_MARK("unrecorded");
    burn(2 * SHORT);
}

FRAME static void paused(void)
{
    cprof_pause();
    unrecorded();
    cprof_resume();
    CPROF_IDLE();
    spin(SHORT);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"nested", nested}, {"abuse", abuse},   {"texts", texts},  {"early", early},
                  {"forked", forked}, {"loaded", loaded}, {"paused", paused}};
    argument = argv[argc - 1];
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    }
    return 0;
}

/*
 * usage: context SECONDS [LIBRARY]. Publishes a trace context by OpenTelemetry's convention, itself
 * or through a copy of itself that was built as a library.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#include "../burn.h"

struct context {
    uint8_t trace_id[16];
    uint8_t span_id[8];
    uint8_t valid;
    uint8_t flags;
    uint16_t attributes_size;
};

#ifndef LOADER
__thread char neighbour[NEIGHBOUR] = {1};
__thread struct context *otel_thread_ctx_v1;
#endif

void publish(struct context *context)
{
#ifndef LOADER
    otel_thread_ctx_v1 = context;
#endif
}

FRAME void in_span(double seconds)
{
    burn(seconds);
}

FRAME void outside(double seconds)
{
    burn(seconds);
}

int main(int argc, char **argv)
{
    void (*set)(struct context *) = argv[2] ? dlsym(dlopen(argv[2], RTLD_NOW), "publish") : publish;
    static struct context context = {{0xab, [15] = 1}, {0xcd, [7] = 2}, 1};
    outside(0.25); /* a library is noticed within one drain */
    for (int round = 0; round < 10; round++) {
        context.valid = 1;
        set(&context);
        in_span(atof(argv[1]) / 20);
        context.valid = round % 2;
        set(round % 2 ? NULL : &context);
        outside(atof(argv[1]) / 20);
    }
}

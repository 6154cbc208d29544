/* The trace and span that a thread publishes by OpenTelemetry's thread-context convention. */
#include "base/array.h"
#include "base/text.h"
#include "binary/machine.h"
#include "bpf/runtimes/tags.h"
#include "runtime/runtime.h"

#define SYMBOL "otel_thread_ctx_v1"
/* A descriptor's argument is a distance from the thread pointer, or else a pointer. */
#define DISTANCE_MAX (1 << 24)

static void *study(const struct runtime_file *file, GError **error)
{
    g_autofree struct exports *exports = binary_find_exports(
        file->reader, file->binary, (const char *const[]){SYMBOL}, 1, EXPORTS_DYNAMIC);
    if (exports && exports->each->tls == TLS_NONE) {
        fail(error, SYMBOL " is reached in a way that the convention leaves out");
        return NULL;
    }
    return g_steal_pointer(&exports);
}

static bool has_musl(const struct live_process *process)
{
    ARRAY_FOREACH (const struct mapping, mapping, process->space->mappings) {
        if (mapping->backing && g_regex_match_simple("/ld-musl-[^/]*$|-musl/libc\\.so$",
                                                     mapping->backing->path, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

static void *attach(struct target *target, const void *studied, uint64_t bias, GError **error)
{
    const struct export *symbol = ((const struct exports *)studied)->each;
    bool is_musl = has_musl(target->process);
    struct otel_layout layout = {
        .offset = (int64_t)symbol->address,
        .modules = NATIVE_MACHINE == EM_X86_64 ? 8 : -8 * is_musl,
        .module_size = is_musl ? 8 : 16,
    };
    uint64_t slot = symbol->address + bias + (symbol->tls == TLS_DESCRIPTOR ? 8 : 0);
    if (symbol->tls != TLS_FIXED)
        layout.offset = (int64_t)target_pointer(target, slot);
    /* The dynamic linker has yet to fill it in. */
    if (!layout.offset)
        return NULL;
    if (symbol->tls == TLS_MODULE ||
        (symbol->tls == TLS_DESCRIPTOR && layout.offset > DISTANCE_MAX)) {
        uint64_t index = symbol->tls == TLS_MODULE ? slot : (uint64_t)layout.offset;
        layout.module = target_pointer(target, index);
        layout.offset = (int64_t)target_pointer(target, index + 8);
    }
    target_publish(target, RUNTIME_OTEL, &layout, sizeof layout);
    return g_memdup2(&layout, sizeof layout);
}

static void take(void *state, struct attachments attachments, const struct tag_sink *tags)
{
    const struct attachment *attachment = attachments_next(&attachments, RUNTIME_OTEL);
    const struct otel_context *context = attachment ? (const void *)(attachment + 1) : NULL;
    static const struct otel_context none;
    if (!context || context->is_valid != 1 ||
        !memcmp(context->trace_id, none.trace_id, sizeof none.trace_id))
        return;
    g_autofree char *trace = text_hex(context->trace_id, sizeof context->trace_id);
    g_autofree char *span = text_hex(context->span_id, sizeof context->span_id);
    tags->add(tags->context, "trace_id", trace);
    tags->add(tags->context, "span_id", span);
}

const struct runtime otel_runtime = {
    .name = "OpenTelemetry",
    .mark = SYMBOL,
    .study = study,
    .attach = attach,
    .take = take,
};

/* A stored window after its checksum. What is accepted must be safe to merge and to export. */
#include "export/format.h"
#include "profile/merge.h"
#include "profile/privacy.h"
#include "store/columns.h"

#define ROWS_MAX 100000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(profile) window = columns_unpack((const char *)data, size, NULL);
    if (!window || profile_memory(window) > (size_t)ROWS_MAX * sizeof(struct sample))
        return 0;
    AUTO(profile) merged = profile_new();
    profile_merge(merged, window);
    profile_make_private(merged);
    const char *const formats[] = {"json", "folded", "pprof", "otlp", "svg"};
    const struct export_format *format =
        export_format_find(formats[size % G_N_ELEMENTS(formats)], NULL);
    g_bytes_unref(
        export_to_memory(format, window, &(struct export_options){size / 8 % MEASURES}, NULL));
    return 0;
}

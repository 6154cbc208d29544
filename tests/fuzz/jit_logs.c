/* Perf maps and jitdump files. */
#include "runtime/jit/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct code_map map;
    code_map_init(&map);
    g_autofree char *text = g_memdup2(data, size);
    if (size)
        perf_map_parse(&map, text, size, 1);
    struct jitdump dump = {0};
    bool is_early = false;
    /* In two parts, as a file that is still being written is read. */
    size_t used = jitdump_parse(&dump, &map, data, size / 2, INT64_MAX, 2, &is_early);
    jitdump_parse(&dump, &map, data + used, size - used, INT64_MAX, 3, &is_early);
    code_map_at(&map, 0x1000, 2);
    g_clear_pointer(&dump.next_lines, g_bytes_unref);
    code_map_clear(&map);
    return 0;
}

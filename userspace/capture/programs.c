#include "capture/programs.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/log.h"

G_GNUC_PRINTF(2, 0)
static int log_from_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
    if (level == LIBBPF_DEBUG)
        return 0;
    g_autofree char *text = g_strdup_vprintf(format, args);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line; line++)
        log_debug("%s", *line);
    return 0;
}

void programs_route_log(void)
{
    libbpf_set_print(log_from_libbpf);
}

static int prepare_map(struct bpf_map *map, const struct bpf_object *first,
                       const struct settings *settings)
{
    const char *name = bpf_map__name(map);
    if (g_str_equal(name, ".rodata.settings"))
        return bpf_map__set_initial_value(map, settings, sizeof *settings);
    if (g_str_equal(name, "scratches"))
        return bpf_map__set_max_entries(map, libbpf_num_possible_cpus());
    struct bpf_map *shared =
        first && !bpf_map__is_internal(map) ? bpf_object__find_map_by_name(first, name) : NULL;
    return shared ? bpf_map__reuse_fd(map, bpf_map__fd(shared)) : 0;
}

bool programs_load(struct bpf_object *object, const struct bpf_object *first,
                   const struct settings *settings, GError **error)
{
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object)
    {
        if (prepare_map(map, first, settings) != 0)
            return fail_errno(error, "cannot set up the BPF map %s", bpf_map__name(map));
    }
    return bpf_object__load(object) == 0 || programs_fail(error);
}

bool programs_fail(GError **error)
{
    return fail(error,
                "the kernel refused cprof's BPF programs (%s); 'cprof check' tells what this host "
                "lacks, and --verbose shows the kernel's reason",
                g_strerror(errno));
}

bool programs_run(const struct bpf_program *program, uint64_t argument)
{
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument, .ctx_size_in = sizeof argument);
    return bpf_prog_test_run_opts(bpf_program__fd(program), &options) == 0;
}

size_t programs_map_size(const struct bpf_map *map)
{
    return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

void *programs_map(const struct bpf_map *map, GError **error)
{
    void *memory =
        mmap(NULL, programs_map_size(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
    if (memory != MAP_FAILED)
        return memory;
    fail_errno(error, "cannot map the BPF map %s", bpf_map__name(map));
    return NULL;
}

void programs_unmap(const struct bpf_map *map, void *memory)
{
    if (memory)
        munmap(memory, programs_map_size(map));
}

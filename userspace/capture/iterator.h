/* Running a BPF program once for each thread. */
#pragma once

#include <bpf/libbpf.h>
#include <glib.h>

/* What it writes for the threads of one process, or with 0 of all, as an array of entries. */
GArray *iterator_run(const struct bpf_program *program, uint32_t pid, size_t entry_size);

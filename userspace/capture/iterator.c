#include "capture/iterator.h"

#include <bpf/bpf.h>

#include "base/fd.h"

#define READ_SIZE 32768

GArray *iterator_run(const struct bpf_program *program, uint32_t pid, size_t entry_size)
{
    union bpf_iter_link_info scope = {.task.pid = pid};
    LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &scope, .iter_info_len = sizeof scope);
    auto_fd int link = bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);
    auto_fd int fd = link < 0 ? -1 : bpf_iter_create(link);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (ssize_t size = fd >= 0; size > 0 || (size < 0 && errno == EAGAIN);) {
        guint8 part[READ_SIZE];
        size = read(fd, part, sizeof part);
        g_byte_array_append(bytes, part, MAX(size, 0));
    }
    return g_array_append_vals(g_array_new(FALSE, FALSE, entry_size), bytes->data,
                               bytes->len / entry_size);
}

/* The question is an offset. The answer is a struct jit_log_head, and the bytes from there on. */
#include "binary/jit_log.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/fd.h"
#include "binary/elf/elf_file.h"
#include "binary/reader/opener.h"
#include "binary/reader/request.h"

void jit_log_answer(struct elf_file *file, const void *question, size_t size, GByteArray *answer)
{
    const struct file_search *search = file->search;
    auto_fd int fd = opener_open_jit_log(search->opener, search->root_fd, search->path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return;
    struct jit_log_head head = {status.st_ino, status.st_size,
                                status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec,
                                status.st_uid};
    uint64_t offset = *(const uint64_t *)question;
    size_t wanted = MIN(head.size - MIN(offset, head.size), JIT_LOG_PIECE);
    g_byte_array_set_size(answer, sizeof head + wanted);
    memcpy(answer->data, &head, sizeof head);
    ssize_t got = pread(fd, answer->data + sizeof head, wanted, (off_t)offset);
    g_byte_array_set_size(answer, got < 0 ? 0 : sizeof head + got);
}

GBytes *binary_read_jit_log(struct binary_reader *reader, struct binary *log, uint64_t offset,
                            struct jit_log_head *head)
{
    auto_message reply = MESSAGE();
    if (reader_ask(reader, log, REQUEST_JIT_LOG, &offset, sizeof offset, &reply, NULL) !=
            ASK_ANSWERED ||
        reply.size < sizeof *head || reply.size > sizeof *head + JIT_LOG_PIECE)
        return NULL;
    memcpy(head, reply.body, sizeof *head);
    return g_bytes_new((char *)reply.body + sizeof *head, reply.size - sizeof *head);
}

/* Asks a file all that a reader can be asked, about places spread over its code. */
#pragma once

#include "base/array.h"
#include "binary/elf/elf_file.h"
#include "binary/reader/opener.h"
#include "binary/reader/request.h"

#define PLACES 24

/* In place of the opener: there is no other file. */
int opener_open(int socket, int root_fd, const char *path)
{
    return -1;
}

static inline void ask_everything(const uint8_t *data, size_t size)
{
    static char *const no_folders[] = {NULL};
    const struct file_search search = {-1, -1, "/fuzzed", no_folders};
    request_answer *const answers[] = {rules_answer, names_answer, names_answer_with_lines,
                                       probes_answer};
    for (size_t kind = 0; kind < G_N_ELEMENTS(answers); kind++) {
        AUTO(elf_file) file = elf_file_open_memory(g_memdup2(data, size), size, NULL);
        if (!file)
            return;
        file->search = &search;
        /* For rules, every second word is the kind of place. */
        uint32_t places[2 * PLACES] = {0};
        ARRAY_FOREACH (const GElf_Phdr, segment, file->segments) {
            for (uint32_t i = 0; segment->p_flags & PF_X && i < PLACES; i++) {
                places[2 * i] = segment->p_offset + segment->p_filesz / PLACES * i;
                places[2 * i + 1] = i % 3;
            }
        }
        g_autoptr(GByteArray) answer = g_byte_array_new();
        if (answers[kind] == probes_answer)
            probes_answer(file, "main\nshop::order", sizeof "main\nshop::order", answer);
        else
            answers[kind](file, places, sizeof places, answer);
    }
}

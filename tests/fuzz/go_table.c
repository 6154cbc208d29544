/*
 * Go's function table. The smallest program is a megabyte, so the input is a list of changes to
 * one: each is three bytes of position in its table, and the byte to put there.
 */
#include "tests/fuzz/questions.h"

static char *program;
static gsize program_size;
static struct section table;

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    g_autofree char *folder = g_path_get_dirname(**arguments);
    g_autofree char *path = g_build_filename(folder, "seeds", "program.go.out", NULL);
    AUTO(elf_file)
    file = g_file_get_contents(path, &program, &program_size, NULL)
               ? elf_file_open_memory(g_memdup2(program, program_size), program_size, NULL)
               : NULL;
    if (!file || !elf_file_find_section(file, ".gopclntab", &table))
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *changed = g_memdup2(program, program_size);
    for (; size >= 4; data += 4, size -= 4) {
        /* Small positions reach the header. */
        uint32_t position = data[0] | data[1] << 8 | data[2] << 16;
        position >>= position % 4 * 6;
        changed[table.header.sh_offset + position % table.header.sh_size] = data[3];
    }
    ask_everything(changed, program_size);
    return 0;
}

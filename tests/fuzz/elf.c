/* ELF notes and tables, unwind rules, machine code and DWARF. */
#include "tests/fuzz/questions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ask_everything(data, size);
    return 0;
}

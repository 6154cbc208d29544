/* The processor that this build runs on, as ELF files name it. */
#pragma once

#include <elf.h>

#if defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

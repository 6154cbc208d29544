/* Debug information: in a file itself, packed inside it, or in files of its own. */
#pragma once

#include "binary/elf/elf_file.h"

/* The separate debug file of the very same build, which `file` owns, or NULL. */
struct elf_file *debug_file_of(struct elf_file *file);
/* `file` or else its debug file, whichever has the DWARF section with this ending ("info"). */
struct elf_file *debug_file_with(struct elf_file *file, const char *ending);
/* The symbols in .gnu_debugdata, or NULL. */
struct elf_file *debug_file_unpack(const struct elf_file *file);
/* The file to which dwz moved what `dwarf` shares with others, or NULL. */
struct elf_file *debug_file_shared(const struct elf_file *file, struct elf_file *holder);
/* A descriptor for a file of split DWARF that `file` names, or -1. */
int debug_file_open_split(const char *path, void *file);

enum dwarf_use {
    DWARF_FOR_FRAMES,
    DWARF_FOR_LINES,
};

/* Owned by `file`, which serves one use in its life. */
Dwarf *debug_file_dwarf(struct elf_file *file, enum dwarf_use use);

/* Gives a kernel that has no symbol table one, with the sections and tables that verdicts need. */
#pragma once

#include "resolver/image/elf_file.h"

/*
 * `symbols` is the path of a System.map or of a saved /proc/kallsyms, or NULL. An ELF file that has
 * no kallsyms either is left as it is.
 */
bool recover_kernel(struct elf_file *file, const char *symbols, struct error *error);

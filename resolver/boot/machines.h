/* What an ELF header would say of a kernel that has none. */
#pragma once

#include "resolver/image/elf_file.h"

/*
 * Sets the machine, the word size, the flags and the usual byte order, from a name as `uname -m`
 * prints it or as a kernel's image has it.
 */
bool take_machine_name(struct elf_file *file, const char *name, struct error *error);
/* The offset of the first GNU build id note from an offset on, or SIZE_MAX. */
size_t find_build_id_note(struct bytes bytes, size_t from);
/* Sets the build id and the byte order, from the note at that offset if it is not SIZE_MAX. */
void take_build_id_note(struct elf_file *file, struct bytes bytes, size_t offset);
